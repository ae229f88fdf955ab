// cublas.cpp: a stand-in for the cuBLAS routines that factorisations call between their own kernels, and for a
// few through which the low-level wrappers are tested.
#include <complex>
#include <cstdint>

namespace
{
enum { INVALID_VALUE = 7, NOT_SUPPORTED = 15, AS_IT_IS = 0, CONJUGATED = 2, LOWER = 0 };
typedef std::complex<float> c64;
typedef std::complex<double> c128;

template <class T> T conjugated(T x) { return x; }
template <class T> std::complex<T> conjugated(std::complex<T> x) { return std::conj(x); }

template <class T> T element(const void *matrix, int64_t lead, int op, int64_t i, int64_t j)
{
    const T x = ((const T *)matrix)[op == AS_IT_IS ? i + j * lead : j + i * lead];
    return op == CONJUGATED ? conjugated(x) : x;
}

template <class T>
int trsm(int on_right, int triangle, int op, int is_unit, int64_t m, int64_t n, const T *alpha, const T *a, int64_t lda,
         T *b, int64_t ldb)
{
    const int64_t order = on_right ? n : m, step = on_right ? ldb : 1;
    const bool forwards = ((triangle == LOWER) == (op == AS_IT_IS)) != on_right;
    const auto index = [&](int64_t i) { return forwards ? i : order - 1 - i; };
    const auto at = [&](int64_t i, int64_t j) { return element<T>(a, lda, op, on_right ? j : i, on_right ? i : j); };
    for (int64_t side = 0; side < (on_right ? m : n); side++) {
        T *x = b + side * (on_right ? 1 : ldb);
        for (int64_t i = 0; i < order; i++) {
            T sum = *alpha * x[index(i) * step];
            for (int64_t j = 0; j < i; j++)
                sum -= at(index(i), index(j)) * x[index(j) * step];
            x[index(i) * step] = is_unit ? sum : sum / at(index(i), index(i));
        }
    }
    return 0;
}
} // namespace

#define TRSM(letter, T)                                                                                              \
    int cublas##letter##trsm_v2_64(void *, int side, int triangle, int op, int is_unit, int64_t m, int64_t n,        \
                                   const T *alpha, const T *a, int64_t lda, T *b, int64_t ldb)                       \
    {                                                                                                                \
        return trsm(side, triangle, op, is_unit, m, n, alpha, a, lda, b, ldb);                                       \
    }                                                                                                                \
    int cublas##letter##trsmBatched_64(void *, int side, int triangle, int op, int is_unit, int64_t m, int64_t n,    \
                                       const T *alpha, T **a, int64_t lda, T **b, int64_t ldb, int64_t count)        \
    {                                                                                                                \
        for (int64_t i = 0; i < count; i++)                                                                          \
            trsm(side, triangle, op, is_unit, m, n, alpha, a[i], lda, b[i], ldb);                                    \
        return 0;                                                                                                    \
    }

extern "C" {
// A handle holds its stream.
int cublasCreate_v2(void ***handle) { return *handle = new void *(), 0; }
int cublasDestroy_v2(void **handle) { return delete handle, 0; }
int cublasSetStream_v2(void **handle, void *stream) { return *handle = stream, 0; }
int cublasGetStream_v2(void **handle, void **stream) { return *stream = *handle, 0; }
int cublasSetMathMode(void *, int) { return 0; }

int cublasDscal_v2_64(void *, int64_t n, const double *alpha, double *x, int64_t incx)
{
    for (int64_t i = 0; i < n; i++)
        x[i * incx] *= *alpha;
    return 0;
}

int cublasDasum_v2_64(void *, int64_t n, const double *x, int64_t incx, double *sum)
{
    for (*sum = 0; n-- > 0; x += incx)
        *sum += std::abs(*x);
    return 0;
}

int cublasDger_v2_64(void *, int64_t m, int64_t n, const double *alpha, const double *x, int64_t incx, const double *y,
                     int64_t incy, double *a, int64_t lda)
{
    if (lda < m)
        return INVALID_VALUE;
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++)
            a[i + j * lda] += *alpha * x[i * incx] * y[j * incy];
    return 0;
}

TRSM(S, float)
TRSM(D, double)
TRSM(C, c64)
TRSM(Z, c128)

int cublasGemmStridedBatchedEx_64(void *, int op_a, int op_b, int64_t m, int64_t n, int64_t k, const void *alpha,
                                  const void *a, int type, int64_t lda, long long a_step, const void *b, int,
                                  int64_t ldb, long long b_step, const void *beta, void *c, int, int64_t ldc,
                                  long long c_step, int64_t count, int, int)
{
    const auto multiply = [&](auto zero, auto stored) {
        typedef decltype(zero) Sum;
        typedef decltype(stored) T;
        for (int64_t s = 0; s < count; s++)
            for (int64_t j = 0; j < n; j++)
                for (int64_t i = 0; i < m; i++) {
                    Sum sum = zero;
                    T &result = ((T *)c)[s * c_step + i + j * ldc];
                    for (int64_t l = 0; l < k; l++)
                        sum += (Sum)element<T>((T *)a + s * a_step, lda, op_a, i, l) *
                               (Sum)element<T>((T *)b + s * b_step, ldb, op_b, l, j);
                    result = (T)(*(Sum *)alpha * sum + (*(Sum *)beta == zero ? zero : *(Sum *)beta * (Sum)result));
                }
        return 0;
    };
    switch (type) { // cudaDataType
    case 0:
        return multiply(0.0F, 0.0F);
    case 1:
        return multiply(0.0, 0.0);
    case 2:
        return multiply(0.0F, (_Float16)0);
    case 4:
        return multiply(c64(), c64());
    case 5:
        return multiply(c128(), c128());
    default:
        return NOT_SUPPORTED;
    }
}

int cublasGemmEx_64(void *handle, int op_a, int op_b, int64_t m, int64_t n, int64_t k, const void *alpha, const void *a,
                    int type, int64_t lda, const void *b, int, int64_t ldb, const void *beta, void *c, int, int64_t ldc,
                    int, int)
{
    return cublasGemmStridedBatchedEx_64(handle, op_a, op_b, m, n, k, alpha, a, type, lda, 0, b, type, ldb, 0, beta, c,
                                         type, ldc, 0, 1, 0, 0);
}
}

// Its version is 0.0.0.
extern "C" int cublasGetProperty(int, int *value) { return *value = 0; }
