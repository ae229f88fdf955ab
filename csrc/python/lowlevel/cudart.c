/* cudart.c: braze.cudart. The runtime works in the GPU's primary context, which is braze's too. */
#include "python/lowlevel/describe.h"

#include "core/errors.h"
#include "cuda/device.h"
#include "cuda/tables/cudart.h"
#include "engine/devices.h"
#include "python/convert.h"

static struct {
    const char *(*cudaGetErrorString)(int status);
    BZ_POINTERS(BZ_CUDART_TABLE)
} cudart;

#define BZ_TABLE_STRUCT cudart
BZ_DESCRIBE(BZ_CUDART_TABLE);

static int load(void)
{
    static const char *const names[] = {"cudaGetErrorString", BZ_NAMES(BZ_CUDART_TABLE)};
    return bz_load_library("cudart", names, &cudart);
}

/* Otherwise the next library to ask the runtime would take the error for its own. */
static void clear_error(void) { cudart.cudaGetLastError(); }

static int enter_device(bz_call *call)
{
    bz_device *device = bz_cuda_open((int)call->words[0].integer);
    if (device == NULL)
        return -1;
    bz_enter_device(device);
    return 0;
}

const bz_library bz_cudart_library = {
    .module = "braze.cudart",
    .load = load,
    .short_of_memory = 1 << BZ_CUDA_OUT_OF_MEMORY,
    .after_failure = clear_error,
    .rows = rows,
    .hooks = (const bz_hook[]){{"cudaSetDevice", NULL, enter_device}, {0}},
    .classes = (const bz_handle_class[]){{0}},
};

static PyObject *error_string(PyObject *const *args)
{
    int status;
    if (!PyArg_Parse(args[0], "i", &status) || bz_current_gpu() == NULL || load() < 0)
        return NULL;
    return PyBytes_FromString(cudart.cudaGetErrorString(status));
}

static const bz_function_def functions[] = {
    {"cudart.cudaGetErrorString(e)", error_string, "The runtime's description of a status, as bytes."},
    {0},
};

int bz_add_cudart_texts(PyObject *module) { return bz_add_functions(module, functions); }
