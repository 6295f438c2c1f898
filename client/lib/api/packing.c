#include "client/lib/api/packing.h"

#include <string.h>

typedef struct side {
  char *data;
  int64_t step; // in bytes
} side;

// Inlined, so that a constant size becomes a plain load and store.
static inline void move_runs(side to, side from, int64_t count, int64_t bytes) {
  for (int64_t i = 0; i < count; i++)
    memcpy(to.data + i * to.step, from.data + i * from.step, (size_t)bytes);
}

static void move_row(side to, side from, int64_t count, int64_t bytes) {
  if (to.step == from.step)
    move_runs(to, from, 1, count * bytes);
  else if (bytes == 4)
    move_runs(to, from, count, 4);
  else if (bytes == 8)
    move_runs(to, from, count, 8);
  else
    move_runs(to, from, count, bytes);
}

void packing_move(const job_array *strided, void *dense) {
  const job_strides *strides = &strided->strides;
  int64_t element = element_bytes(strided->element), bytes = strides->width * element;
  int64_t rows = strided->shape[0], row_bytes = job_dense_bytes(strided) / rows;
  for (int64_t row = 0; row < rows; row++) {
    side spread = {(char *)strided->data + row * strides->row * element, strides->point * element};
    side packed = {(char *)dense + row * row_bytes, bytes};
    if (strided->output)
      move_row(spread, packed, row_bytes / bytes, bytes);
    else
      move_row(packed, spread, row_bytes / bytes, bytes);
  }
}
