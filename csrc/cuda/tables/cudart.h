/* cudart.h: the part of the CUDA runtime that braze.cudart offers. braze itself uses the driver. */
#pragma once

#include "cuda/tables/rows.h"

#define BZ_CUDART_TABLE(X, ONE, FOUR)                                                                            \
    ONE(cudaMalloc, "Allocate bytes on the current GPU, outside braze's pool.", COUNT(void *, ptr), SIZE(count)) \
    ONE(cudaMallocPitch, "Allocate `height` rows of `width` bytes, `pitch` bytes apart.", COUNT(void *, ptr),    \
        COUNT(size_t, pitch), SIZE(width), SIZE(height))                                                         \
    ONE(cudaFree, "Free what cudaMalloc or cudaMallocPitch gave.", ADDRESS(ptr))                                 \
    ONE(cudaMemcpy, "Copy bytes.", ANY_OUT(BYTE, dst, run(count)), ANY_IN(BYTE, src, run(count)), SIZE(count),   \
        FLAG(COPY_KIND, kind))                                                                                   \
    ONE(cudaMemGetInfo, "The current GPU's memory, in bytes.", COUNT(size_t, free), COUNT(size_t, total))        \
    ONE(cudaPointerGetAttributes, "The type of memory at an address, and its GPU.", ATTRIBUTES(attributes),      \
        ANY_IN(BYTE, ptr, run(0)))                                                                               \
    ONE(cudaGetDeviceCount, "The number of GPUs.", COUNT(int, count))                                            \
    ONE(cudaGetDevice, "The current GPU.", COUNT(int, dev))                                                      \
    ONE(cudaSetDevice, "Make a GPU this thread's current one, and the default for its arrays.", SIGNED32(dev))   \
    ONE(cudaDriverGetVersion, "The newest version of CUDA that the driver runs.", COUNT(int, version))           \
    ONE(cudaRuntimeGetVersion, "The library's version.", COUNT(int, version))                                    \
    X(cudaGetLastError, (void))
