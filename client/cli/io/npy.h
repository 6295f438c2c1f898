// NumPy's .npy format, from and to bytes in memory. Nothing here does I/O, allocates or has state.
// An npy_array points into the bytes that it was parsed from, which the caller keeps.
#ifndef NUFFT_CLI_IO_NPY_H
#define NUFFT_CLI_IO_NPY_H

#include "core/job/job.h"

#include <stddef.h>

enum {
  NPY_MAX_RANK = NUFFT_MAX_RANK,
  NPY_SHAPE_BYTES = 22 * NPY_MAX_RANK, // 19 digits and a separator for each axis, with room over
  NPY_HEADER_BYTES = NPY_SHAPE_BYTES + 192,
};

typedef struct npy_shape {
  int rank;
  int64_t sizes[NPY_MAX_RANK];
} npy_shape;

typedef struct npy_array {
  npy_shape shape;
  int64_t strides[NPY_MAX_RANK]; // in bytes
  char kind;                     // NumPy's letter: b, i, u, f or c
  int part_bytes;                // of a number, or of half a complex one
  bool swapped;                  // big-endian
  const unsigned char *data;
} npy_array;

// Accepts any bytes. On success they hold exactly one numeric array, of format version 1 to 3.
int npy_parse(const void *bytes, size_t size, npy_array *array, error_record *error);

// Such as "f8". NULL if a file cannot hold that type.
const char *npy_dtype(nufft_type element);

// The array's type, where NUFFT_INT64 stands for the integers that have none.
nufft_type npy_type(const npy_array *array);

// Writes the header of a C-order array, and returns its length.
size_t npy_format_header(const npy_shape *shape, nufft_type element, char header[NPY_HEADER_BYTES]);

// The number of elements, or -1 if the sizes multiply to more than JOB_MAX_ARRAY_BYTES.
int64_t npy_shape_count(const npy_shape *shape);

// True if the last axes of `shape` are those of `end`.
bool npy_shape_ends_in(const npy_shape *shape, const npy_shape *end);

// A shape as Python prints it, such as "(5,)".
typedef struct npy_shape_text {
  char text[NPY_SHAPE_BYTES];
} npy_shape_text;
npy_shape_text npy_format_shape(const npy_shape *shape);

// A view of elements in C order, of a type that a file can hold.
npy_array npy_dense(const npy_shape *shape, nufft_type element, const void *data);

// The view array[..., index].
npy_array npy_column(const npy_array *array, int64_t index);

// True if `data` can be used as it is: aligned elements of that type, in C order.
bool npy_is_dense(const npy_array *array, nufft_type element);

// The worst that a conversion did to a value.
typedef enum npy_loss {
  NPY_INTACT,
  NPY_NARROWED,   // a real number was rounded to float32 or float16
  NPY_ROUNDED,    // an integer has no exact float64 value
  NPY_OVERFLOWED, // a finite number is too large for the element
  NPY_WRAPPED,    // an integer does not fit the unsigned element
} npy_loss;

// Writes scale * array to `dense` in C order. A complex array needs a complex element, and an
// integer element an integer array, which is not scaled. NUFFT_INT64 copies any 64-bit words.
npy_loss npy_convert(const npy_array *array, double scale, nufft_type element, void *dense);

#endif
