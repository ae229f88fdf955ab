/* dot.h: matrix products, with NumPy's promotion. A NULL array gives NULL. */
#pragma once

#include "core/array.h"

/* numpy.matmul, as a fresh C-ordered array. Small products stay on the tape. */
bz_array *bz_matmul(bz_array *a, bz_array *b);
/* The same, of operands that are conjugated first where a flag says so; that costs no copy if they are also
 * transposed views. One array on both sides gives an exactly Hermitian result. */
bz_array *bz_matmul_conjugated(bz_array *a, bool conjugate_a, bz_array *b, bool conjugate_b);
