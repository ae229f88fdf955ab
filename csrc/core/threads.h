/* threads.h: host threads for CPU kernels and large transfers. */
#pragma once

#include "core/base.h"

#define BZ_MAX_THREADS 64

/* How long a thread that has let the GIL go may leave Ctrl-C unanswered. */
#define BZ_NANOSECONDS_BETWEEN_LOOKS 200000000

/* A monotonic clock. */
int64_t bz_nanoseconds(void);

/* `worker` is below bz_thread_count(), and no two tasks run at once with the same one. */
typedef void bz_task(void *context, int64_t index, int worker);

/* The cores that this process may use, or BRAZE_NUM_THREADS. */
int bz_thread_count(void);
/* Runs tasks 0 to count - 1 on at most `threads` threads, the caller's included. Needs no GIL. */
void bz_parallel_for(int64_t count, int threads, bz_task *task, void *context);
