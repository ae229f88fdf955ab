/* handle.h: a library's handle or plan as a Python object, which belongs to one GPU and closes itself. */
#pragma once

#include "core/array.h"

struct bz_routine;

typedef enum { BZ_BLAS, BZ_XT, BZ_PLAN, BZ_SOLVER, BZ_JACOBI, BZ_HANDLE_KINDS } bz_handle_kind;

/* What a cuFFT plan was made for. `input` and `output` count elements, and `work` bytes. */
typedef struct {
    int type; /* 0 until it has been made */
    int64_t input, output, work;
    bool borrows_work, has_work;
} bz_plan_facts;

typedef struct {
    PyObject_HEAD
    bz_handle_kind kind;
    bz_device *device;
    int64_t value;
    PyObject *number;       /* `value` as an int; NULL once closed */
    PyObject *given_stream; /* NULL while the work goes wherever braze's goes */
    void *stream;           /* as the library was last told */
    bool scalars_on_device;
    bz_plan_facts plan;
    PyObject *work_area; /* the array that a plan uses */
} bz_handle;

/* The functions, of braze.cublas and its like, that run a kind's life. */
typedef struct {
    const char *name; /* dotted */
    const char *doc;
    bz_handle_kind kind;
    const char *create, *destroy, *set_stream; /* the last is NULL if the kind has no stream */
} bz_handle_class;

/* Puts the class in `members`, a dict that has its functions. */
int bz_add_handle_class(PyObject *members, const bz_handle_class *definition);

/* A closed handle for bz_open_handle, so that nothing is left to allocate once the library has made one. */
bz_handle *bz_new_handle(bz_handle_kind kind, bz_device *device);
int bz_open_handle(bz_handle *handle, int64_t value);
/* For when the library has destroyed it. */
void bz_forget_handle(bz_handle *handle);
/* The object itself, or the open handle that an integer stands for. */
bz_handle *bz_find_handle(PyObject *object, bz_handle_kind kind);
/* Tells the library, if it does not know, that the handle follows braze's stream. Returns the library's status. */
int bz_bind_stream(bz_handle *handle);
bool bz_destroys(const struct bz_routine *routine, const bz_handle *handle);
