/* work_group.c: a work group's items as fibers. Each starts through ucontext, and from then on switches by longjmp,
 * which needs no system call. */
#undef _FORTIFY_SOURCE /* its longjmp refuses to change stacks */

#include "host/host.h"

#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    STACK_BYTES = 1 << 20,  /* committed only as far as it is used */
    GUARD_BYTES = 64 << 10, /* the lowest part of a stack, which faults when touched */
    STAGGER_BYTES = 320,    /* or the tops of all the stacks would share one set of the cache */
};

typedef struct {
    bz_work_group group;
    jmp_buf scheduler, places[BZ_WORK_GROUP_SIZE];
    bool busy[BZ_WORK_GROUP_SIZE];
    void (*body)(void *context);
    void *context;
    char *stacks;
} fibers;

static pthread_key_t own_fibers;
static bool has_key;

static void change_places(jmp_buf from, jmp_buf to)
{
    if (_setjmp(from) == 0)
        _longjmp(to, 1);
}

static void yield(bz_work_group *group)
{
    fibers *all = (fibers *)group;
    change_places(all->places[group->item], all->scheduler);
}

static void run(bz_work_group *group, void (*body)(void *context), void *context)
{
    fibers *all = (fibers *)group;
    all->body = body;
    all->context = context;
    memset(all->busy, true, sizeof all->busy);
    for (bool waiting = true; waiting;) {
        waiting = false;
        for (group->item = 0; group->item < BZ_WORK_GROUP_SIZE; group->item++) {
            if (all->busy[group->item])
                change_places(all->scheduler, all->places[group->item]);
            waiting |= all->busy[group->item];
        }
    }
}

static void serve(void)
{
    fibers *all = pthread_getspecific(own_fibers);
    for (;;) {
        yield(&all->group);
        all->body(all->context);
        all->busy[all->group.item] = false;
    }
}

/* Leaves the current item's fiber waiting for work. False if its stack cannot be had. */
static bool start_fiber(fibers *all)
{
    char *const stack = all->stacks + (size_t)all->group.item * STACK_BYTES + GUARD_BYTES;
    ucontext_t context;
    if (mprotect(stack, STACK_BYTES - GUARD_BYTES, PROT_READ | PROT_WRITE) != 0 || getcontext(&context) != 0)
        return false;
    context.uc_stack =
        (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - GUARD_BYTES - STAGGER_BYTES * all->group.item};
    context.uc_link = NULL;
    makecontext(&context, serve, 0);
    if (_setjmp(all->scheduler) != 0)
        return true;
    setcontext(&context); /* returns only if it fails */
    return false;
}

static void release(void *pointer)
{
    fibers *all = pointer;
    if (all->stacks != MAP_FAILED)
        munmap(all->stacks, (size_t)BZ_WORK_GROUP_SIZE * STACK_BYTES);
    free(all);
}

static void make_key(void) { has_key = pthread_key_create(&own_fibers, release) == 0; }

static fibers *new_fibers(void)
{
    fibers *all = calloc(1, sizeof *all);
    if (all == NULL)
        return NULL;
    all->group = (bz_work_group){.run = run, .barrier = yield};
    all->stacks = mmap(NULL, (size_t)BZ_WORK_GROUP_SIZE * STACK_BYTES, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    bool is_ready = all->stacks != MAP_FAILED && pthread_setspecific(own_fibers, all) == 0;
    for (; is_ready && all->group.item < BZ_WORK_GROUP_SIZE; all->group.item++)
        is_ready = start_fiber(all);
    if (is_ready)
        return all;
    pthread_setspecific(own_fibers, NULL);
    release(all);
    return NULL;
}

bz_work_group *bz_host_work_group(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    fibers *all = has_key ? pthread_getspecific(own_fibers) : NULL;
    return (bz_work_group *)(all == NULL && has_key ? new_fibers() : all);
}
