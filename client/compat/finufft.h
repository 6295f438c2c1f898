// What is particular to FINUFFT's C interface; see cufinufft.h for the meaning of each name.
#ifndef NUFFT_COMPAT_FINUFFT_H
#define NUFFT_COMPAT_FINUFFT_H

#include <nufft.h>

typedef struct finufft_opts {
  int modeord;
  int spreadinterponly; // chkbnds before 2.4
  int debug, spread_debug, showwarn;
  int nthreads, fftw, spread_sort, spread_kerevalmeth, spread_kerpad;
  double upsampfac;
  int spread_thread, maxbatchsize, spread_nthr_atomic, spread_max_sp_size;
} finufft_opts;

NUFFT_EXPORT void finufft_default_opts(finufft_opts *opts);
NUFFT_EXPORT void finufftf_default_opts(finufft_opts *opts);

#define DROPIN_NAME(suffix) finufft##suffix
#define DROPIN_LIBRARY "finufft"
#define DROPIN_HAS_ADJOINT 1

enum {
  DROPIN_TOO_MANY_CODE = 20,
  DROPIN_TOO_LARGE_CODE = 2,
  DROPIN_DOES_NOT_FIT_CODE = 2,
  DROPIN_DESTROY_NULL_CODE = 1,
};

typedef finufft_opts dropin_opts;
typedef int64_t dropin_target_count;

#endif
