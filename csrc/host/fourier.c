/* fourier.c: SciPy's FFT, which takes any layout. It makes its own result, whose memory the array adopts. */
#include "core/fourier.h"

#include "core/errors.h"
#include "core/threads.h"

enum { POINTS_PER_THREAD = 1 << 15 };

/* SciPy's short cut for the whole spectrum of real input conjugates bin 0, which turns its angle from pi to -pi. */
static bool accepts(const bz_fft *fft)
{
    return fft->weights == NULL && (fft->kind > BZ_FFT_INVERSE || bz_is_complex(fft->in->dtype));
}

static PyObject *view_in_order(const bz_array *a, const int *order)
{
    npy_intp dims[BZ_MAXDIMS], strides[BZ_MAXDIMS];
    for (int d = 0; d < a->ndim; d++) {
        dims[d] = a->shape[order[d]];
        strides[d] = a->strides[order[d]];
    }
    return PyArray_NewFromDescr(&PyArray_Type, BZ_NEWREF(bz_descr(a->dtype)), a->ndim, dims, strides, bz_data(a),
                                NPY_ARRAY_WRITEABLE, NULL);
}

static PyObject *call_scipy(const bz_fft *fft, PyObject *view, const int *order)
{
    static const char *const names[][2] = {{"fft", "fftn"}, {"ifft", "ifftn"}, {"rfft", "rfftn"}, {"irfft", "irfftn"}};
    static const char *const norms[] = {"backward", "ortho", "forward"};
    int64_t axes[BZ_MAX_FFT_RANK] = {0};
    for (int i = 0; i < fft->rank; i++)
        while (order[axes[i]] != fft->axes[i])
            axes[i]++;
    const bool backward = fft->kind == BZ_FFT_INVERSE || fft->kind == BZ_FFT_TO_REAL, many = fft->rank > 1;
    const int workers = (int)bz_min(bz_thread_count(), bz_ceil_div(fft->in->size, POINTS_PER_THREAD));
    return bz_call_python("scipy.fft", names[fft->kind][many], "(ONNsOi)", view,
                          many ? Py_NewRef(Py_None) : PyLong_FromLongLong(fft->lengths[0]),
                          many ? bz_dims_tuple(fft->rank, axes) : PyLong_FromLongLong(axes[0]),
                          norms[backward ? BZ_FFT_BY_LENGTH - fft->scaling : fft->scaling],
                          fft->in == fft->out ? Py_True : Py_False, workers);
}

static int run(bz_device *device, const bz_fft *fft)
{
    (void)device;
    int order[BZ_MAXDIMS];
    bz_order_of(fft->out, order);
    /* With the axes in this order, a result in C order has the strides of `out`. */
    BZ_AUTO PyObject *view = view_in_order(fft->in, order);
    BZ_AUTO PyObject *result = view == NULL ? NULL : call_scipy(fft, view, order);
    if (result != NULL)
        BZ_SET(result, PyArray_FromAny(result, BZ_NEWREF(bz_descr(fft->out->dtype)), 0, 0, NPY_ARRAY_CARRAY, NULL));
    if (result == NULL)
        return -1;
    char *data = PyArray_DATA((PyArrayObject *)result);
    if (fft->in == fft->out)
        return data == bz_data(fft->out) ? 0 : PyArray_CopyInto((PyArrayObject *)view, (PyArrayObject *)result);
    fft->out->buffer->data = data;
    fft->out->buffer->owner = Py_NewRef(result);
    return 0;
}

const struct bz_fourier bz_host_fourier = {.accepts = accepts, .run = run};
