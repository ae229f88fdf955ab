/* ledger.h: what each line of the user's source costs, while braze.profile is running. */
#pragma once

#include "core/array.h"

/* One line's totals. Each pair of a count and its nanoseconds is adjacent. _reports/profile.py names them in this
 * order. */
typedef enum {
    BZ_OPERATIONS,
    BZ_KERNELS,
    BZ_DEVICE_BYTES,
    BZ_UPLOADED_BYTES,
    BZ_DOWNLOADED_BYTES,
    BZ_COMPILES,
    BZ_COMPILE_TIME,
    BZ_WAITS,
    BZ_WAIT_TIME,
    BZ_FALLBACKS,
    BZ_COLUMN_COUNT,
} bz_column;

typedef struct {
    int64_t totals[BZ_COLUMN_COUNT];
} bz_account;

/* Returns a bytearray that holds the running line's account, and lives as long as the process. NULL when nothing
 * is being profiled. It is Python code, so the tape may change in any function below that can fail. */
extern PyObject *bz_accountant;
/* The account of the fused kernel that this thread is running, if it has one. */
extern _Thread_local bz_account *bz_running_account;

int bz_ask_accountant(bz_account **account);

/* The account to charge now, or NULL if there is none. */
static inline int bz_find_account(bz_account **account)
{
    *account = NULL;
    return bz_accountant == NULL ? 0 : bz_ask_accountant(account);
}

static inline void bz_charge(bz_account *account, bz_column column, int64_t amount)
{
    if (account != NULL)
        account->totals[column] += amount;
}

/* Charges one kernel that is not from the tape, and that passes once over each of the arrays that is not NULL. */
int bz_charge_routine(int count, bz_array *const *arrays);

typedef struct {
    bz_account *account;
    bz_column column;
    int64_t start;
} bz_stopwatch;

int bz_start_stopwatch(bz_stopwatch *watch, bz_column column);
void bz_stop_stopwatch(const bz_stopwatch *watch);
/* Declares a stopwatch. Once started on BZ_COMPILES or BZ_WAITS, it charges one and its time on leaving scope. */
#define BZ_STOPWATCH(name) __attribute__((cleanup(bz_stop_stopwatch))) bz_stopwatch name = {0}
