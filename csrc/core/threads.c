#include "core/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

static struct team {
    pthread_mutex_t turn, mutex;
    pthread_cond_t start, finish;
    int started;        /* helper threads that exist */
    int places, active; /* places still open in the current job, and helpers inside it */
    bz_task *task;
    void *context;
    int64_t count;
    atomic_llong next;
} team;

static void reset_team(void)
{
    team = (struct team){.turn = PTHREAD_MUTEX_INITIALIZER,
                         .mutex = PTHREAD_MUTEX_INITIALIZER,
                         .start = PTHREAD_COND_INITIALIZER,
                         .finish = PTHREAD_COND_INITIALIZER};
}

int64_t bz_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int thread_count;

static void configure(void)
{
    cpu_set_t cores;
    const char *wanted = getenv("BRAZE_NUM_THREADS");
    long count = wanted == NULL ? 0 : strtol(wanted, NULL, 10);
    if (count <= 0)
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    thread_count = (int)bz_min(count, BZ_MAX_THREADS);
    reset_team();
    pthread_atfork(NULL, NULL, reset_team); /* a child has none of the parent's threads */
}

int bz_thread_count(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
    return thread_count;
}

static void work(int worker)
{
    for (int64_t index; (index = atomic_fetch_add(&team.next, 1)) < team.count;)
        team.task(team.context, index, worker);
}

static void *help(void *unused)
{
    pthread_mutex_lock(&team.mutex);
    for (;;) {
        while (team.places == 0)
            pthread_cond_wait(&team.start, &team.mutex);
        const int worker = team.places--;
        team.active++;
        pthread_mutex_unlock(&team.mutex);
        work(worker);
        pthread_mutex_lock(&team.mutex);
        if (--team.active == 0)
            pthread_cond_signal(&team.finish);
    }
    return unused;
}

static void hire(int helpers)
{
    sigset_t all, before;
    sigfillset(&all); /* signals belong to Python's threads */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (pthread_t thread; team.started < helpers && pthread_create(&thread, NULL, help, NULL) == 0;) {
        pthread_detach(thread);
        team.started++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void bz_parallel_for(int64_t count, int threads, bz_task *task, void *context)
{
    const int helpers = (int)bz_min(bz_min(threads, bz_thread_count()), count) - 1;
    if (helpers <= 0) {
        for (int64_t index = 0; index < count; index++)
            task(context, index, 0);
        return;
    }
    pthread_mutex_lock(&team.turn);
    if (team.started < helpers)
        hire(helpers);
    pthread_mutex_lock(&team.mutex);
    team.task = task;
    team.context = context;
    team.count = count;
    team.next = 0;
    team.places = helpers;
    pthread_cond_broadcast(&team.start);
    pthread_mutex_unlock(&team.mutex);
    work(0);
    pthread_mutex_lock(&team.mutex);
    team.places = 0;
    while (team.active > 0)
        pthread_cond_wait(&team.finish, &team.mutex);
    pthread_mutex_unlock(&team.mutex);
    pthread_mutex_unlock(&team.turn);
}
