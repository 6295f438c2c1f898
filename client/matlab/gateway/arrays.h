// The gateway's view of MATLAB's and Octave's arrays, and of gpuArrays if NUFFT_GPU_ARRAYS is set.
// Whatever these functions make lasts until the gateway returns. Only the interpreter's thread
// calls them.
#ifndef NUFFT_MATLAB_ARRAYS_H
#define NUFFT_MATLAB_ARRAYS_H

#include <mex.h>

#include <stdbool.h>
#include <stdint.h>

enum { ARRAY_MAX_RANK = 4 };

typedef struct array {
  const char *name;
  mxArray *value;
  mxClassID element;
  bool is_complex, on_gpu;
  int64_t count;
  int64_t sizes[ARRAY_MAX_RANK - 1]; // of the first axes
  void *data;
} array;

// Raises the error `nufft:KIND`.
_Noreturn void fail(const char *kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Fails unless the value is numeric or logical.
array array_read(const char *name, const mxArray *value);

// Its dense data in this precision, converted if need be.
void *array_data(array *array, bool single, bool as_complex);

// A complex array whose contents are undefined.
array array_create(bool single, bool on_gpu, int rank, const int64_t *sizes);

// Ends the use of all arrays.
void arrays_release(void);

#endif
