// stencil_direct.h: a stencil whose window is too large to copy, in the mode VALID and not turned.
#pragma once

constexpr int AXES = 3;

inline void measure(const Arguments &a, long *extents)
{
    extents[0] = a.shape.planes, extents[1] = a.shape.out_rows, extents[2] = a.shape.out_columns;
}

inline void visit(const Arguments &a, const long *index)
{
    const In *centre = a.in + (index[0] * a.shape.rows + index[1] + TOP) * a.shape.columns + index[2] + LEFT;
    a.out[(index[0] * a.shape.out_rows + index[1]) * a.shape.out_columns + index[2]] =
        visit(a, centre, a.shape.columns);
}

#include "custom/foreach.h"
