// stencil_rows.h: a stencil on the cpu device, row by row. Only the windows at the edges are copied.
#pragma once

#include "custom/stencil.h"

constexpr int WINDOW_WIDTH = LEFT + 1 + RIGHT, WINDOW_HEIGHT = TOP + 1 + BOTTOM;

template <class Read> inline Out visit_copy(const Arguments &a, Read read)
{
    In window[WINDOW_HEIGHT * WINDOW_WIDTH];
    for (int y = 0; y < WINDOW_HEIGHT; y++)
        for (int x = 0; x < WINDOW_WIDTH; x++)
            window[y * WINDOW_WIDTH + x] = read(y - TOP, x - LEFT);
    return visit(a, window + TOP * WINDOW_WIDTH + LEFT, WINDOW_WIDTH);
}

// Does the elements `x` to `stop` of row `y` of the input.
inline void visit_row(const Arguments &a, const In *plane, long y, long x, long stop, Out *out)
{
    const long columns = a.shape.columns;
    const long inner_stop = y < TOP || y + BOTTOM >= a.shape.rows ? 0 : dialect::min(stop, columns - RIGHT);
    const auto at_edge = [&](int dy, int dx) { return element_near(a, plane, y + dy, x + dx); };
    for (; x < dialect::min(stop, LEFT); x++)
        *out++ = visit_copy(a, at_edge);
    for (; x < inner_stop; x++) {
        const In *centre = plane + y * columns + x;
        if constexpr (TURNED)
            *out++ = visit_copy(a, [&](int dy, int) { return centre[dy * columns]; });
        else
            *out++ = visit(a, centre, columns);
    }
    for (; x < stop; x++)
        *out++ = visit_copy(a, at_edge);
}

extern "C" void braze_kernel(const Arguments &given, long begin, long end)
{
    const Arguments a = given; // a copy that no store can change
    const bool valid = a.shape.mode == VALID;
    while (begin < end) {
        const long row = begin / a.shape.out_columns, x = begin % a.shape.out_columns + valid * LEFT;
        const long count = dialect::min(end, (row + 1) * a.shape.out_columns) - begin;
        const In *plane = a.in + row / a.shape.out_rows * a.shape.rows * a.shape.columns;
        visit_row(a, plane, row % a.shape.out_rows + valid * TOP, x, x + count, a.out + begin);
        begin += count;
    }
}
