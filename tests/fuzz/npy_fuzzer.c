// Takes any bytes as a .npy file, and else as BART's: a header, a zero byte and the data. Reads
// every element of one that is accepted.
#include "client/cli/io/cfl.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  npy_array array;
  error_record error = {0};
  const uint8_t *zero = memchr(data, 0, size);
  if (npy_parse(data, size, &array, &error) &&
      (!zero || cfl_parse((const char *)data, zero - data, zero + 1, data + size - zero - 1, &array,
                          &error))) {
    if (!error.message[0]) abort();
    return 0;
  }
  int64_t count = npy_shape_count(&array.shape);
  if (count < 0 || (size_t)count > size) abort();
  npy_format_shape(&array.shape);
  void *dense = malloc((size_t)(count * element_bytes(NUFFT_COMPLEX128)) + 1);
  if (dense) npy_convert(&array, 2, NUFFT_COMPLEX128, dense);
  if (dense && array.kind != 'c') npy_convert(&array, 1, NUFFT_FLOAT16, dense);
  if (dense && array.kind != 'c' && array.kind != 'f') {
    npy_loss narrow = npy_convert(&array, 1, NUFFT_UINT32, dense);
    if (npy_convert(&array, 1, NUFFT_UINT64, dense) > narrow) abort();
  }
  if (dense && npy_convert(&array, 1, npy_type(&array), dense) != NPY_INTACT) abort();
  if (dense && count > 0 && array.shape.rank > 0) {
    npy_array column = npy_column(&array, array.shape.sizes[array.shape.rank - 1] - 1);
    npy_convert(&column, 1, NUFFT_COMPLEX64, dense);
  }
  free(dense);
  return 0;
}
