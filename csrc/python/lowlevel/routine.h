/* routine.h: the rows of a signature table as Python functions. One piece of code serves every call: it reads the
 * arguments by the row's parameters, checks arrays against the row's footprints, and calls through the table. */
#pragma once

#include "cuda/library.h"
#include "cuda/tables/rows.h"
#include "python/lowlevel/footprint.h"
#include "python/lowlevel/handle.h"

/* The words of cuda/tables/rows.h. The roles from BZ_ROLE_NEW_HANDLE on are results, and take no argument. */
typedef enum {
    BZ_ROLE_HANDLE,
    BZ_ROLE_STREAM,
    BZ_ROLE_ADDRESS,
    BZ_ROLE_FLAG,
    BZ_ROLE_INTEGER,
    BZ_ROLE_DOUBLE,
    BZ_ROLE_SCALAR,
    BZ_ROLE_MEMORY,
    BZ_ROLE_NEW_HANDLE,
    BZ_ROLE_RESULT,
    BZ_ROLE_ROTATION,
    BZ_ROLE_COUNT,
    BZ_ROLE_POSITION,
    BZ_ROLE_ITS_STREAM,
    BZ_ROLE_ATTRIBUTES,
} bz_role;

/* A detail is an element, a set of flags or a bz_handle_kind, as the role has it. */
enum { BZ_NONE, BZ_T, BZ_R, BZ_FLOAT64, BZ_INT32, BZ_POINTER, BZ_BYTE };
enum { BZ_OP, BZ_FILL, BZ_DIAG, BZ_SIDE, BZ_PLACE, BZ_VECTORS, BZ_JOB, BZ_TRANSFORM, BZ_DIRECTION, BZ_COPY_KIND };

enum {
    BZ_ON_DEVICE = 1,
    BZ_ON_HOST = 2,
    BZ_WRITTEN = 4,
    BZ_OPTIONAL = 8,
    BZ_WORKSPACE = 16,
    BZ_NARROW = 32,
    BZ_SIGNED = 64,
};

typedef struct {
    const char *name, *footprint;
    bz_role role;
    int detail, traits;
} bz_parameter;

/* The default is 1. */
static inline bool bz_has_default(const bz_parameter *parameter)
{
    return parameter->role == BZ_ROLE_INTEGER && parameter->traits & BZ_OPTIONAL;
}

static inline bool bz_is_result(const bz_parameter *parameter)
{
    return parameter->role >= BZ_ROLE_NEW_HANDLE ||
           (parameter->role == BZ_ROLE_SCALAR && parameter->traits & BZ_WRITTEN);
}

/* An argument as C gets it. Narrower integers are its low bytes. */
typedef union {
    int64_t integer;
    void *pointer;
    double real;
} bz_word;

typedef struct {
    const char *symbols, *summary;
    void *const *pointers; /* in the library's table, one for each precision */
    const bz_parameter *parameters;
    int count;
    int (*invoke)(void *routine, const bz_word *words);
    void (*measure)(const bz_word *words, const bz_plan_facts *planned, bz_footprint *footprints);
} bz_row;

typedef struct bz_call bz_call;

/* What a row cannot say, for the functions whose names start with `prefix`. Both run under the device's lock. */
typedef struct {
    const char *prefix;
    int (*before)(bz_call *call); /* 0, or -1 with an exception */
    int (*after)(bz_call *call);  /* the same, once the routine has succeeded */
} bz_hook;

typedef struct {
    const char *module; /* its _raise(status, function) raises a status's exception */
    int (*load)(void);
    unsigned short_of_memory; /* a bit for each status that a full GPU can cause */
    void (*after_failure)(void);
    /* Each ends with an empty entry. */
    const bz_row *rows;
    const bz_hook *hooks;
    const bz_handle_class *classes;
} bz_library;

extern const bz_library bz_cublas_library, bz_cufft_library, bz_cusolver_library, bz_cudart_library;
int bz_add_cudart_texts(PyObject *module);

/* A set of a row's parameters: bit i stands for the i-th. */
typedef unsigned bz_positions;

static inline int bz_take_position(bz_positions *positions)
{
    const int i = __builtin_ctz(*positions);
    *positions &= *positions - 1;
    return i;
}

/* A row in one precision: the state of a function. */
typedef struct bz_routine {
    PyMethodDef method;
    char name[BZ_MAX_SYMBOL];
    const bz_library *library;
    const bz_row *row;
    void *const *pointer;
    bz_dtype dtype;
    bz_hook hook;
    bz_positions handles, memories, results;
    bz_positions host_values; /* what the pointer mode applies to */
    int argument_count;
    PyObject *keywords[BZ_MAX_ARGUMENTS]; /* the names of those that take an argument */
    PyObject *doc;
    /* The routine that sizes this one's workspace, and its last question and answer. */
    const struct bz_routine *query;
    bz_word queried[BZ_MAX_ARGUMENTS];
    int64_t workspace; /* negative until there is one */
} bz_routine;

struct bz_call {
    bz_routine *routine;
    bz_handle *handle; /* the first among the arguments, the new one, or NULL */
    bz_device *device;
    int count;                           /* of parameters read so far */
    PyObject *objects[BZ_MAX_ARGUMENTS]; /* owned: a parameter's handle, stream or array, or NULL */
    bz_word words[BZ_MAX_ARGUMENTS];
    bz_value values[BZ_MAX_ARGUMENTS]; /* what scalars and results point at */
    int64_t wide[16];                  /* the same for the one result that is larger */
};

static inline bz_routine *bz_routine_of(PyObject *function)
{
    return PyModule_GetState(PyCFunction_GET_SELF(function));
}
/* To keep one of a call's objects: the one that it replaces is then dropped outside the lock. */
static inline void bz_swap_objects(PyObject **kept, PyObject **given)
{
    PyObject *old = *kept;
    *kept = *given;
    *given = old;
}

/* The default device if it is a GPU, and otherwise the first GPU. */
bz_device *bz_current_gpu(void);
/* The position of a parameter, or -1. */
int bz_parameter_named(const bz_row *row, const char *name);
/* BZ_NO_DTYPE for bytes. */
bz_dtype bz_dtype_of_element(const bz_routine *routine, const bz_parameter *parameter);
/* Such as "'N', 'T', 'C'". */
PyObject *bz_flag_choices(const bz_parameter *parameter);

/* Names the parameter in the error being raised, and returns -1. */
int bz_blame(const bz_parameter *parameter);
/* Binds and converts the arguments. Whatever the outcome, `objects` are owned up to `count`. */
int bz_read_call(bz_call *call, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
/* Checks the arrays, flushes their pending work and fills in their addresses. Needs the device's lock.
 * Returns how many are on the device. */
int bz_place_arrays(bz_call *call);
/* `state` is a module whose state is a bz_routine. */
PyObject *bz_call_routine(PyObject *state, PyObject *const *args, Py_ssize_t count, PyObject *keywords);
/* 0 for success, or else -1 with the library's exception. */
int bz_check_status(const bz_routine *routine, int status);
