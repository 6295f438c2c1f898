#include "core/job/infer.h"

#include <math.h>
#include <string.h>

const nufft_array *infer_find(const job_inference *given, const char *name) {
  for (int i = 0; i < given->given->array_count; i++)
    if (strcmp(given->given->arrays[i].name, name) == 0) return &given->given->arrays[i];
  return NULL;
}

const nufft_array *infer_find_shaped(const job_inference *given, const char *name) {
  const nufft_array *array = infer_find(given, name);
  return array && array->rank != NUFFT_IMPLIED ? array : NULL;
}

void infer_integer(job *job, const job_inference *given, int parameter, int64_t value) {
  if (!given->stated[parameter]) job_set_integer(job, parameter, value);
}

void infer_sizes(job *job, const job_inference *given, int parameter, int count,
                 const int64_t *sizes) {
  if (!given->stated[parameter]) job_set_sizes(job, parameter, count, sizes);
}

int infer_require_rank(const nufft_array *array, int lowest, int highest, error_record *error) {
  if (array->rank >= lowest && array->rank <= highest) return NUFFT_OK;
  int limit = array->rank < lowest ? lowest : highest;
  const char *bound = lowest == highest ? "" : array->rank < lowest ? "at least " : "at most ";
  return error_past_limit(error, NUFFT_ERROR_SIZE, array->name, limit,
                          "has %d ax%s, but must have %s%d", array->rank,
                          array->rank == 1 ? "is" : "es", bound, limit);
}

int infer_stack(job *job, job_inference *given, int parameter, const nufft_array *array,
                int vector_rank, error_record *error) {
  int status = infer_require_rank(array, vector_rank, NUFFT_MAX_RANK, error);
  if (status) return status;
  given->stack_rank = array->rank - vector_rank;
  double vectors = 1;
  for (int axis = 0; axis < given->stack_rank; axis++) {
    given->stack[axis] = array->shape[axis];
    vectors = fmin(vectors * (double)array->shape[axis], 0x1p62);
  }
  // An empty stack is checked as one vector, unless the caller has stated that there are some.
  if (vectors == 0 && given->stated[parameter]) given->stack_rank = 0;
  infer_integer(job, given, parameter, (int64_t)fmax(vectors, 1));
  return NUFFT_OK;
}

bool infer_is_single(const job_inference *given, const char *indices) {
  bool found = false;
  for (int i = 0; i < given->given->array_count; i++) {
    const nufft_array *array = &given->given->arrays[i];
    if (array->rank == NUFFT_IMPLIED || (indices && strcmp(array->name, indices) == 0)) continue;
    if (strcmp(array->name, "report") == 0) continue; // the solver's, which is always double
    if (element_is_integer(array->type) || element_part(array->type) == NUFFT_FLOAT64) return false;
    found = true;
  }
  return found;
}
