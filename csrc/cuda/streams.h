/* streams.h: order between a GPU's own work and the streams of other libraries. */
#pragma once

#include "cuda/device.h"

/* The handle by which other libraries know the legacy default stream. The driver takes it, and NULL, alike. */
#define BZ_LEGACY_STREAM ((void *)1)

/* The stream that the GPU's work goes to; never NULL. */
static inline void *bz_stream_of(bz_device *device)
{
    return bz_gpu_of(device)->stream == NULL ? BZ_LEGACY_STREAM : bz_gpu_of(device)->stream;
}

/* Makes what is queued on `later` from now on wait for what `earlier` has so far. Needs the device's lock. */
int bz_order_streams(bz_device *device, void *earlier, void *later);
/* Waits for the work launched so far on a stream or, if that is NULL, on every library's streams.
 * For finalisers: it needs no lock, raises nothing and keeps the context. */
void bz_finish_launched(bz_device *device, void *stream);
/* The GPU that can reach an address; ValueError if there is none. */
bz_device *bz_gpu_holding(char *address);
