#include "core/ledger.h"

#include "core/errors.h"
#include "core/threads.h"

PyObject *bz_accountant;
_Thread_local bz_account *bz_running_account;

int bz_ask_accountant(bz_account **account)
{
    if ((*account = bz_running_account) != NULL)
        return 0;
    BZ_AUTO PyObject *accountant = Py_NewRef(bz_accountant);
    BZ_AUTO PyObject *memory = PyObject_CallNoArgs(accountant);
    if (memory == NULL)
        return -1;
    if (!PyByteArray_Check(memory) || PyByteArray_GET_SIZE(memory) != sizeof **account)
        return BZ_FAIL(PyExc_TypeError, "an account is a bytearray of %zu bytes, not %R", sizeof **account, memory);
    *account = (bz_account *)PyByteArray_AS_STRING(memory);
    return 0;
}

int bz_charge_routine(int count, bz_array *const *arrays)
{
    bz_account *account;
    if (bz_find_account(&account) < 0)
        return -1;
    bz_charge(account, BZ_OPERATIONS, 1);
    bz_charge(account, BZ_KERNELS, 1);
    for (int i = 0; account != NULL && i < count; i++)
        if (arrays[i] != NULL)
            bz_charge(account, BZ_DEVICE_BYTES,
                      bz_min(arrays[i]->size * bz_itemsize(arrays[i]->dtype), (int64_t)arrays[i]->buffer->nbytes));
    return 0;
}

int bz_start_stopwatch(bz_stopwatch *watch, bz_column column)
{
    if (bz_find_account(&watch->account) < 0)
        return -1;
    watch->column = column;
    watch->start = watch->account == NULL ? 0 : bz_nanoseconds();
    return 0;
}

void bz_stop_stopwatch(const bz_stopwatch *watch)
{
    if (watch->account != NULL) {
        bz_charge(watch->account, watch->column, 1);
        bz_charge(watch->account, watch->column + 1, bz_nanoseconds() - watch->start);
    }
}
