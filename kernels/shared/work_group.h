/* work_group.h: what the cpu device gives a kernel whose items wait for each other at barriers. */
#ifndef BZ_SHARED_WORK_GROUP
#define BZ_SHARED_WORK_GROUP

enum { BZ_WORK_GROUP_SIZE = 32 };

/* The items share one thread, and take turns. */
typedef struct bz_work_group {
    int item; /* whose turn it is */
    /* Calls `body` once as each item. */
    void (*run)(struct bz_work_group *group, void (*body)(void *context), void *context);
    /* Returns when each item has come to a barrier or, as on a GPU, finished. */
    void (*barrier)(struct bz_work_group *group);
} bz_work_group;

/* The calling thread's group, or NULL if there is no memory for one. Needs no GIL, and sets no exception. */
typedef bz_work_group *bz_work_group_source(void);

#endif
