// What is particular to cuFINUFFT's C interface: its names, its option struct and its treatment of
// options. entry_points.c builds a library from a header such as this one. Nothing here has state.
#ifndef NUFFT_COMPAT_CUFINUFFT_H
#define NUFFT_COMPAT_CUFINUFFT_H

#include <nufft.h>

// The fields that all releases start with, whose order and types are cuFINUFFT's binary interface.
// A caller's struct may be longer: see release.h.
typedef struct cufinufft_opts {
  double upsampfac;
  int gpu_method, gpu_sort;
  int gpu_binsizex, gpu_binsizey, gpu_binsizez;
  int gpu_obinsizex, gpu_obinsizey, gpu_obinsizez;
  int gpu_maxsubprobsize, gpu_kerevalmeth;
  int gpu_spreadinterponly;
  int gpu_maxbatchsize, gpu_device_id;
  void *gpu_stream;
} cufinufft_opts;

NUFFT_EXPORT void cufinufft_default_opts(cufinufft_opts *opts);

#define DROPIN_NAME(suffix) cufinufft##suffix
#define DROPIN_LIBRARY "cufinufft"
#define DROPIN_HAS_ADJOINT 0

// The codes in which the peers differ.
enum {
  DROPIN_TOO_MANY_CODE = 14,     // points or targets
  DROPIN_TOO_LARGE_CODE = 14,    // any other size
  DROPIN_DOES_NOT_FIT_CODE = 11, // the device's memory
  DROPIN_DESTROY_NULL_CODE = 16,
};

typedef cufinufft_opts dropin_opts;
typedef int dropin_target_count; // setpts takes the number of type 3 targets as this

#endif
