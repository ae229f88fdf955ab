// stencil.h: calls a user's function on the window around each element of a stack of planes.
// The source first defines In, Out, Arguments, the window's reach TOP, BOTTOM, LEFT and RIGHT, and
// visit(arguments, centre, stride). With TURNED the window is one column, which the function sees as a row.
#pragma once

enum { CONSTANT, WRAP, EDGE, VALID }; // the order of MODES in _stencil.py

// Where an index outside an axis leads, or -1 for the constant.
inline long brought_in(long index, long length, int mode)
{
    if ((u64)index < (u64)length)
        return index;
    return mode == WRAP ? (index % length + length) % length : mode != EDGE ? -1 : index < 0 ? 0 : length - 1;
}

inline In element_near(const Arguments &a, const In *plane, long y, long x)
{
    y = brought_in(y, a.shape.rows, a.shape.mode);
    x = brought_in(x, a.shape.columns, a.shape.mode);
    return y < 0 || x < 0 ? a.constant : plane[y * a.shape.columns + x];
}
