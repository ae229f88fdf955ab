/* stacks.h: a product as a device's routines see it, and the routes that work on it in memory. */
#pragma once

#include "ops/dot.h"

/* Merges the stack's axes where strides allow, and makes one large matrix of matrices that share a partner.
 * `shape` is the result's, and has elements. Returns whether that took exchanging the factors and transposing
 * both. Addresses are good only if the factors are realized, and c has none yet. */
bool bz_describe_stacks(const bz_factor *factors, const bz_shape *shape, bz_dtype dtype, bz_stacks *stacks);

/* By the job's route, which is not the tape or widening. Copies only those factors that the route cannot address. */
bz_array *bz_multiply_in_memory(const bz_multiplication *job, const bz_shape *shape, bz_dtype dtype);
