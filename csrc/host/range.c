/* range.c: runs a user's kernel over a range of indices. */
#include "core/threads.h"
#include "host/host.h"

enum {
    PIECES = 256,
    WAKING_NANOSECONDS = 50 * 1000, /* work that is shorter gains nothing from more threads */
};

typedef struct {
    bz_range_function *function;
    const void *arguments;
    int64_t count, piece;
} range;

static void run_later_piece(void *context, int64_t index, int worker)
{
    (void)worker;
    const range *all = context;
    const int64_t begin = (index + 1) * all->piece;
    all->function(all->arguments, begin, begin + bz_min(all->piece, all->count - begin));
}

/* Nothing is known of what one index costs, so the first piece is timed. */
void bz_host_run_range(bz_range_function *function, const void *arguments, int64_t count)
{
    range all = {function, arguments, count, (count - 1) / PIECES + 1};
    const int64_t later = (count - 1) / all.piece;
    PyThreadState *thread = PyEval_SaveThread();
    const int64_t start = bz_nanoseconds();
    function(arguments, 0, all.piece);
    if ((bz_nanoseconds() - start) * later >= WAKING_NANOSECONDS)
        bz_parallel_for(later, bz_thread_count(), run_later_piece, &all);
    else if (later > 0)
        function(arguments, all.piece, count);
    PyEval_RestoreThread(thread);
}
