// precision.cuh: MOT's predefined types and constants. MOT_DOUBLE_PRECISION is 0 or 1.
#ifndef MOT_PRECISION_DEFINED
#define MOT_PRECISION_DEFINED

#if MOT_DOUBLE_PRECISION
#define MOT_FLOAT(length) double##length
#define MOT_EPSILON DBL_EPSILON
#define MOT_MIN DBL_MIN
#define MOT_MAX DBL_MAX
#else
#define MOT_FLOAT(length) float##length
#define MOT_EPSILON FLT_EPSILON
#define MOT_MIN FLT_MIN
#define MOT_MAX FLT_MAX
#endif

typedef MOT_FLOAT() mot_float_type;
typedef MOT_FLOAT(2) mot_float_type2;
typedef MOT_FLOAT(3) mot_float_type3;
typedef MOT_FLOAT(4) mot_float_type4;
typedef MOT_FLOAT(8) mot_float_type8;
typedef MOT_FLOAT(16) mot_float_type16;

#define MACHEP DBL_EPSILON
#define MAXLOG 709.782712893384
#define EULER 0.5772156649015329
#define LANCZOS_G 6.024680040776729583740234375

#endif
