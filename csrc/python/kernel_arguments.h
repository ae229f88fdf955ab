/* kernel_arguments.h: from Python objects to the arguments of a user's kernel, laid out as one C struct. */
#pragma once

#include "core/array.h"

enum { BZ_MAX_KERNEL_PARAMETERS = 256, BZ_MAX_KERNEL_BYTES = 4096, BZ_MAX_ALIGNMENT = 64 };

typedef struct {
    PyObject *name; /* borrowed */
    bz_dtype dtype; /* BZ_NO_DTYPE for a type that NumPy lacks, such as a struct */
    bool pointer, writes;
    int offset, size;
    int alignment; /* of what a pointer points to */
} bz_parameter;

/* Reads a tuple of custom._program.Parameter, which must outlive `parameters`. */
int bz_read_parameters(PyObject *described, bz_parameter *parameters);

/* Declare it with BZ_ARGUMENTS. */
typedef struct {
    _Alignas(BZ_MAX_ALIGNMENT) char bytes[BZ_MAX_KERNEL_BYTES];
    void *places[BZ_MAX_KERNEL_PARAMETERS];
    int array_count;
    struct bz_passed_array {
        bz_array *given, *passed; /* owned; they differ if a copy stands in */
        const bz_parameter *parameter;
    } arrays[BZ_MAX_KERNEL_PARAMETERS];
} bz_arguments;

void bz_arguments_clear(bz_arguments *arguments);

#define BZ_ARGUMENTS(name)                                          \
    __attribute__((cleanup(bz_arguments_clear))) bz_arguments name; \
    name.array_count = 0

/* Converts one object for each parameter. */
int bz_read_arguments(bz_arguments *arguments, int count, const bz_parameter *parameters, PyObject *const *objects,
                      bz_device *device);
/* Fills in the pointers. The caller keeps the device's lock from here until the kernel has been queued. */
int bz_realize_arguments(bz_arguments *arguments);
/* Copies what the kernel wrote to any stand-in to the caller's array. */
int bz_write_back(const bz_arguments *arguments);
