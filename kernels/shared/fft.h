/* fft.h: the argument of the kernel in cuda/fft.cuh. Include types.h first. */
#ifndef BZ_SHARED_FFT
#define BZ_SHARED_FFT

enum { FFT_BATCH_AXES = 3, FFT_TABLES = 3, FFT_MOST_POINTS = 40 /* in one thread's registers */ };

/* What the kernel reads and writes. A real row of 2 * LENGTH points is transformed as LENGTH complex ones. */
enum {
    FFT_COMPLEX,
    FFT_WIDENING, /* real points in, and the whole spectrum out */
    FFT_TWIDDLED, /* complex, as a later pass of a longer transform */
    FFT_FROM_REAL,
    FFT_TO_REAL,
};

/* What the input is multiplied by as it is read. */
enum { FFT_NO_WEIGHTS, FFT_REAL_WEIGHTS, FFT_COMPLEX_WEIGHTS };

/* Distances count bytes. */
typedef struct {
    char *data;
    i64 stride, steps[FFT_BATCH_AXES];
    i64 layer_step; /* along the grid's second axis */
} FftSide;

typedef struct {
    FftSide in, out, weights;
    u32 counts[FFT_BATCH_AXES], total; /* of transforms; the first axis is the fastest */
    u32 done, spread;                  /* in a later pass, transform i is part i / spread % done of those before */
    u64 whole;                         /* points in the transform that this may be a pass of */
    char *table;                       /* of a convolution: room for FFT_TABLES * SPAN points */
    f64 scale, sign;                   /* the sign is -1 for the inverse */
} FftArguments;

#endif
