/* products.h: the arguments of the kernels in multiply.cuh and matrices.cuh. Distances count elements. */
#ifndef BZ_SHARED_PRODUCTS
#define BZ_SHARED_PRODUCTS

#include "shared/types.h"

/* A tile's axes. Blocks are numbered along these from the last to the first, and then along outer levels. */
enum { ALONG_STACK, ALONG_ROWS, ALONG_COLUMNS, TILE_AXES };
enum { OUTER_LEVELS = 3, PRODUCT_THREADS = 256, MIRROR_SIDE = 32 };

typedef struct {
    void *data;
    i64 strides[TILE_AXES], outer_steps[OUTER_LEVELS];
} Tiled;

typedef struct {
    Tiled a, b, c;
    i64 count, m, n, k;
    u32 tiles[TILE_AXES], outer_lengths[OUTER_LEVELS];
} Multiplication;

typedef struct {
    void *data;
    i64 count, n, lead, step;
    u32 tiles, conjugate; /* tiles along a side; none if a block takes several matrices */
} Mirroring;

typedef struct {
    char **list, *first;
    i64 count, step_bytes;
} Listing;

#endif
