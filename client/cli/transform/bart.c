#include "client/cli/transform/bart.h"

#include "client/cli/io/cfl.h"
#include "client/cli/io/console.h"

#include <string.h>

enum { COIL_DIMENSION = 3 }; // and the first of the stack

// The dimension of the ith axis after the stack.
static int find_dimension(bart_layout layout, int i) {
  return layout.is_image ? i : layout.axes - i;
}

static bool is_used(bart_layout layout, int dimension) {
  return layout.is_image ? dimension < layout.axes : dimension > 0 && dimension <= layout.axes;
}

static bool check_axes(const char *path, bart_layout layout) {
  return layout.is_image || layout.axes <= 2 ||
         console_fail("%s has samples and spokes, but the points lie on %d axes; reshape them to 2",
                      path, layout.axes);
}

static void append_axis(npy_array *view, const npy_array *file, int dimension) {
  int axis = file->shape.rank - 1 - dimension;
  view->strides[view->shape.rank] = axis < 0 ? 0 : file->strides[axis];
  view->shape.sizes[view->shape.rank++] = cfl_size(&file->shape, dimension);
}

int bart_image_dim(const npy_array *file) {
  int dim = 3;
  while (dim > 1 && cfl_size(&file->shape, dim - 1) == 1) dim--;
  return dim;
}

bool bart_check_dimensions(const char *path, const npy_array *file, int count, const char *advice) {
  return file->shape.rank <= count ||
         console_fail("%s has %lld entries in dimension %d, but %s", path,
                      (long long)file->shape.sizes[0], file->shape.rank - 1, advice);
}

// Looks at every `step`th float of a file, from the `first`.
static bool are_zeros(const npy_array *array, int first, int64_t step) {
  const float *values = (const float *)array->data;
  for (int64_t i = first, end = 2 * npy_shape_count(&array->shape); i < end; i += step)
    if (values[i] != 0) return false;
  return true;
}

bool bart_view_reals(const char *path, const char *subject, npy_array *array) {
  array->kind = 'f';
  return are_zeros(array, 1, 2) ||
         console_fail("%s has imaginary parts, but %s must be real", path, subject);
}

bool bart_view_trajectory(const char *path, int dim, npy_array *array) {
  const npy_array file = *array;
  if (cfl_size(&file.shape, 0) != 3)
    return console_fail("%s has %lld entries in dimension 0, but a trajectory has 3: kx, ky and kz",
                        path, (long long)cfl_size(&file.shape, 0));
  if (!bart_check_dimensions(
          path, &file, COIL_DIMENSION,
          "one trajectory must serve the whole stack; take one with bart slice") ||
      !bart_view_reals(path, "coordinates", array))
    return false;
  array->shape.rank = 0;
  for (int dimension = file.shape.rank > 2 ? 2 : 1; dimension >= 0; dimension--)
    append_axis(array, &file, dimension);
  int64_t *count = &array->shape.sizes[array->shape.rank - 1];
  while (*count > dim && are_zeros(&file, 2 * ((int)*count - 1), 6)) --*count;
  return true;
}

bool bart_view(const char *path, bart_layout layout, npy_array *array) {
  const npy_array file = *array;
  if (!check_axes(path, layout)) return false;
  for (int i = 0; i < COIL_DIMENSION; i++)
    if (!is_used(layout, i) && cfl_size(&file.shape, i) != 1)
      return console_fail("%s has %lld entries in dimension %d, but must have 1 there, as %s", path,
                          (long long)cfl_size(&file.shape, i), i,
                          layout.is_image ? "the points have no such coordinate"
                          : i             ? "the points lie on one axis"
                                          : "k-space is [1, samples, spokes, coils, ...]");
  array->shape.rank = 0;
  for (int i = CFL_DIMENSIONS - 1; i >= COIL_DIMENSION; i--)
    if (cfl_size(&file.shape, i) != 1 || (layout.has_coils && i == COIL_DIMENSION))
      append_axis(array, &file, i);
  for (int i = 0; i < layout.axes; i++) append_axis(array, &file, find_dimension(layout, i));
  return true;
}

bool bart_arrange(const char *path, bart_layout layout, const npy_shape *input, npy_array *array) {
  const npy_array result = *array;
  if (!check_axes(path, layout)) return false;
  int sources[CFL_DIMENSIONS], stack = result.shape.rank - layout.axes; // an axis, or -1
  memset(sources, -1, sizeof sources);
  for (int i = 0; i < layout.axes; i++) sources[find_dimension(layout, i)] = stack + i;
  for (int i = COIL_DIMENSION + layout.has_coils; i < CFL_DIMENSIONS && stack; i++)
    if (!input->rank || cfl_size(input, i) != 1) sources[i] = --stack;
  if (stack) return console_fail("%s would have more than %d dimensions", path, CFL_DIMENSIONS);
  array->shape.rank = CFL_DIMENSIONS;
  for (int i = 0, axis = CFL_DIMENSIONS - 1; axis >= 0; i++, axis--) {
    array->shape.sizes[axis] = sources[i] < 0 ? 1 : result.shape.sizes[sources[i]];
    array->strides[axis] = sources[i] < 0 ? 0 : result.strides[sources[i]];
  }
  return true;
}
