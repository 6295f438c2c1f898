// A job's arrays have a rank, and the interpreter's do not: last axes of length 1 vanish, a vector
// may be a row, and values at points may have the points' own shape. So when a job refuses a shape,
// it is asked for the one that it needs.
#include "gateway.h"

int64_t shape_count(const nufft_array *array, int axes) {
  int64_t count = 1;
  for (int axis = 1; axis <= axes; axis++) count *= array->shape[array->rank - axis];
  return count;
}

nufft_array *shape_find(nufft_array *arrays, int count, const char *name) {
  for (int i = 0; i < count; i++)
    if (strcmp(arrays[i].name, name) == 0) return &arrays[i];
  return NULL;
}

static void add_slowest_axis(nufft_array *array, int64_t length) {
  memmove(array->shape + 1, array->shape, (size_t)array->rank++ * sizeof *array->shape);
  array->shape[0] = length;
}

// Gives `array` the shape that is needed, or that of a stack of such, if it is one row or column or
// if each axis that is needed is a run of its own axes.
static void reshape(nufft_array *array, const nufft_array *needed) {
  int64_t count = shape_count(array, array->rank), each = shape_count(needed, needed->rank);
  bool flat = array->shape[0] == count;
  for (int axes = 1, run = 0; !flat && axes <= needed->rank; axes++)
    while (shape_count(array, run) != shape_count(needed, axes))
      if (run++ == array->rank) return;
  if (count < each || (each ? count % each : count) || needed->rank == NUFFT_MAX_RANK) return;
  array->rank = needed->rank;
  memcpy(array->shape, needed->shape, sizeof array->shape);
  if (count != each) add_slowest_axis(array, count / each);
}

int shapes_describe(request *request, nufft_handle handle, nufft_array *needs, int *count) {
  const nufft_job *job = &request->job;
  int status = nufft_describe(job, handle, needs, count);
  nufft_error error = {.size = sizeof error};
  if (status != NUFFT_ERROR_SIZE || nufft_get_error(&error)) return status;
  nufft_array *refused = shape_find(request->arrays, job->array_count, error.argument);
  if (!refused) return status;
  nufft_array given = *refused;
  refused->rank = NUFFT_IMPLIED;
  bool answered = nufft_describe(job, handle, needs, count) <= NUFFT_WARNING_TOLERANCE;
  const nufft_array *needed = answered ? shape_find(needs, *count, given.name) : NULL;
  *refused = given;
  if (needed) reshape(refused, needed);
  // With no answer, the job's parameters follow from this array, and the limit may be a rank.
  double rank = needed ? needed->rank : error.limit;
  while (refused->rank < rank && rank <= NUFFT_MAX_RANK) add_slowest_axis(refused, 1);
  // A guess that has not helped is taken back, so that the error speaks of the user's shape.
  bool guessed = !needed || refused->rank > rank;
  if (guessed && nufft_describe(job, handle, needs, count) == NUFFT_ERROR_SIZE) *refused = given;
  return nufft_describe(job, handle, needs, count);
}
