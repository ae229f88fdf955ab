/* fourier.c: the transforms of numpy.fft, and the Bessel function that windows need. */
#include "core/errors.h"
#include "ops/elementwise.h"
#include "ops/fft.h"
#include "python/convert.h"
#include "python/module.h"

enum { A, LENGTHS, AXES, NORM, OUT };

static int parse_norm(PyObject *norm, bz_fft_request *request)
{
    static const char *const names[] = {"backward", "ortho", "forward"};
    const bool backward = (request->kind == BZ_FFT_INVERSE || request->kind == BZ_FFT_TO_REAL) != request->conjugates;
    for (int i = 0; i < BZ_LENGTH(names); i++) {
        if (!bz_given(norm) || (PyUnicode_Check(norm) && PyUnicode_CompareWithASCIIString(norm, names[i]) == 0)) {
            request->scaling = backward ? BZ_FFT_BY_LENGTH - i : i;
            return 0;
        }
    }
    return BZ_FAIL(PyExc_ValueError, "Invalid norm value %S; should be \"backward\", \"ortho\" or \"forward\".", norm);
}

/* Sets the length of the i-th axis. In an n-D transform, -1 stands for the length that the axis has. */
static int parse_length(PyObject *given, const bz_array *a, bool n_dimensional, int i, bz_fft_request *request)
{
    const int64_t own = a->shape[request->axes[i]];
    int64_t length = request->kind == BZ_FFT_TO_REAL && i == request->count - 1 ? 2 * (own - 1) : own;
    if (bz_parse_integer(given, &length) < 0)
        return -1;
    if (n_dimensional && length == -1)
        length = own;
    request->lengths[i] = length;
    return length > 0
               ? 0
               : BZ_FAIL(PyExc_ValueError, "Invalid number of FFT data points (%lld) specified.", (long long)length);
}

static PyObject *transform(bz_array *a, bz_fft_request *request, PyObject *const *args)
{
    bz_array *out;
    if (parse_norm(args[NORM], request) < 0 || bz_parse_out(args[OUT], &out) < 0)
        return NULL;
    if (request->kind == BZ_FFT_FROM_REAL && bz_is_complex(a->dtype))
        return BZ_RAISE(PyExc_TypeError, "the input must be real, not %S", bz_descr(a->dtype));
    BZ_AUTO bz_array *result = bz_fourier_transform(a, request);
    if (result == NULL || out == NULL)
        return Py_XNewRef(result);
    bool fits = out->ndim == result->ndim;
    for (int i = 0; fits && i < request->count; i++)
        fits = out->shape[request->axes[i]] == result->shape[request->axes[i]];
    if (!fits)
        return BZ_RAISE(PyExc_ValueError, "output array has wrong shape.");
    if (bz_check_cast(result->dtype, out->dtype, NPY_SAME_KIND_CASTING) < 0 || bz_assign(out, BZ_IN(result)) < 0)
        return NULL;
    return Py_NewRef(out);
}

static PyObject *along_axis(bz_fft_kind kind, bool conjugates, PyObject *const *args)
{
    bz_fft_request request;
    request.kind = kind;
    request.conjugates = conjugates;
    request.count = 1;
    BZ_AUTO bz_array *a = bz_as_array(args[A]);
    if (a == NULL || (request.axes[0] = bz_parse_axis(args[AXES], -1, a->ndim)) < 0 ||
        parse_length(args[LENGTHS], a, false, 0, &request) < 0)
        return NULL;
    return transform(a, &request, args);
}

static int deprecated(const char *what) { return PyErr_WarnFormat(PyExc_DeprecationWarning, 1, "%s", what); }

/* `lengths` and `axes` are tuples, or NULL. Without `axes`, the last `fallback` are meant. */
static int parse_axes(const bz_array *a, PyObject *lengths, PyObject *axes, int64_t fallback, bz_fft_request *request)
{
    const int64_t count = axes != NULL ? PyTuple_GET_SIZE(axes) : fallback;
    if (lengths != NULL && PyTuple_GET_SIZE(lengths) != count)
        return BZ_FAIL(PyExc_ValueError, "Shape and axes have different lengths.");
    if (count > BZ_MAXDIMS)
        return BZ_FAIL(bz_unsupported, "a transform over more than %d axes", BZ_MAXDIMS);
    request->count = (int)count;
    for (int i = 0; i < count; i++) {
        PyObject *length = lengths == NULL ? NULL : PyTuple_GET_ITEM(lengths, i);
        if (length == Py_None &&
            deprecated("Passing an array containing `None` values to `s` is deprecated; give the length") < 0)
            return -1;
        request->axes[i] = bz_parse_axis(axes == NULL ? NULL : PyTuple_GET_ITEM(axes, i), i - count, a->ndim);
        if (request->axes[i] < 0 || parse_length(length, a, true, i, request) < 0)
            return -1;
    }
    return 0;
}

static PyObject *over_axes(bz_fft_kind kind, bool planar, PyObject *const *args)
{
    BZ_AUTO bz_array *a = bz_as_array(args[A]);
    BZ_AUTO PyObject *lengths = NULL, *axes = NULL;
    if (a == NULL || (bz_given(args[LENGTHS]) && (lengths = PySequence_Tuple(args[LENGTHS])) == NULL) ||
        (bz_given(args[AXES]) && (axes = PySequence_Tuple(args[AXES])) == NULL))
        return NULL;
    int64_t fallback = lengths != NULL ? PyTuple_GET_SIZE(lengths) : a->ndim;
    if (planar && args[AXES] == NULL)
        fallback = 2;
    else if (lengths != NULL && axes == NULL &&
             deprecated("`axes` should not be `None` if `s` is not `None`; name the axes that `s` is for") < 0)
        return NULL;
    bz_fft_request request = {.kind = kind};
    if (parse_axes(a, lengths, axes, fallback, &request) < 0)
        return NULL;
    if (request.count > 0)
        return transform(a, &request, args);
    if (kind > BZ_FFT_INVERSE)
        return BZ_RAISE(PyExc_ValueError, "a real transform needs at least one axis");
    return Py_NewRef(a);
}

#define TRANSFORMS(name, kind)                                                              \
    static PyObject *name(PyObject *const *args) { return along_axis(kind, false, args); }  \
    static PyObject *name##2(PyObject *const *args) { return over_axes(kind, true, args); } \
    static PyObject *name##n(PyObject *const *args) { return over_axes(kind, false, args); }
TRANSFORMS(fft, BZ_FFT_FORWARD)
TRANSFORMS(ifft, BZ_FFT_INVERSE)
TRANSFORMS(rfft, BZ_FFT_FROM_REAL)
TRANSFORMS(irfft, BZ_FFT_TO_REAL)

static PyObject *hfft(PyObject *const *args) { return along_axis(BZ_FFT_TO_REAL, true, args); }
static PyObject *ihfft(PyObject *const *args) { return along_axis(BZ_FFT_FROM_REAL, true, args); }

static PyObject *bessel_i0(PyObject *const *args)
{
    BZ_AUTO bz_array *x = bz_as_array(args[0]);
    return (PyObject *)bz_unary(BZ_BESSEL_I0, x);
}

#define ONE_AXIS "(a, n=None, axis=-1, norm=None, out=None)"
#define TWO_AXES "(a, s=None, axes=(-2, -1), norm=None, out=None)"
#define ANY_AXES "(a, s=None, axes=None, norm=None, out=None)"

static const bz_function_def functions[] = {
    {"fft.fft" ONE_AXIS, fft,
     "The discrete Fourier transform along an axis, which is first cut or padded with zeros to length `n`.\n\n"
     ">>> braze.fft.fft(braze.ones(4)).real.tolist()\n[4.0, 0.0, 0.0, 0.0]"},
    {"fft.ifft" ONE_AXIS, ifft, "The inverse of `fft`."},
    {"fft.rfft" ONE_AXIS, rfft, "The transform of real data: the n // 2 + 1 bins that determine the rest."},
    {"fft.irfft" ONE_AXIS, irfft, "The inverse of `rfft`, with `n` real points; by default an even number."},
    {"fft.hfft" ONE_AXIS, hfft, "The real spectrum of a Hermitian signal, of which `a` is the first half."},
    {"fft.ihfft" ONE_AXIS, ihfft, "The inverse of `hfft`."},
    {"fft.fft2" TWO_AXES, fft2, "`fftn`, by default over the last two axes."},
    {"fft.ifft2" TWO_AXES, ifft2, "The inverse of `fft2`."},
    {"fft.rfft2" TWO_AXES, rfft2, "`rfftn`, by default over the last two axes."},
    {"fft.irfft2" TWO_AXES, irfft2, "The inverse of `rfft2`."},
    {"fft.fftn" ANY_AXES, fftn, "The transform over several axes, each cut or padded to its length in `s`."},
    {"fft.ifftn" ANY_AXES, ifftn, "The inverse of `fftn`."},
    {"fft.rfftn" ANY_AXES, rfftn, "The transform of real data over several axes; the last of them is halved."},
    {"fft.irfftn" ANY_AXES, irfftn, "The inverse of `rfftn`; `s` gives the lengths of the result."},
    {"bessel_i0(x)", bessel_i0, "The modified Bessel function of order zero, in float64."},
    {0},
};

int bz_add_fourier(PyObject *module) { return bz_add_functions(module, functions); }
