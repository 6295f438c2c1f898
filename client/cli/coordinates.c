#include "client/cli/coordinates.h"

#include "client/cli/console.h"

#include <math.h>

static bool open_real(input_file *file, const char *path) {
  if (!input_file_open(file, path)) return false;
  return file->array.kind != 'c' ||
         console_fail("%s is complex, but coordinates must be real", path);
}

static bool open_combined(coordinates *set, const char *path) {
  if (!open_real(&set->files[0], path)) return false;
  const npy_shape *shape = &set->files[0].array.shape;
  set->shape = *shape;
  set->dim = 1;
  if (shape->rank < 2) return true;
  int64_t columns = shape->sizes[--set->shape.rank];
  if (columns < 1 || columns > 3)
    return console_fail("%s has shape %s, but its last axis must hold 1, 2 or 3 coordinates; move "
                        "that axis to the end, or name a file for each axis",
                        path, npy_format_shape(shape).text);
  set->dim = (int)columns;
  set->combined = true;
  return true;
}

bool coordinates_open(coordinates *set, const coordinate_paths *paths) {
  if (paths->combined) return open_combined(set, paths->combined);
  for (; set->dim < 3 && paths->axes[set->dim]; set->dim++) {
    input_file *file = &set->files[set->dim];
    if (!open_real(file, paths->axes[set->dim])) return false;
    const npy_shape *shape = &file->array.shape;
    if (set->dim == 0) set->shape = *shape;
    if (shape->rank != set->shape.rank || !npy_shape_ends_in(shape, &set->shape))
      return console_fail("%s has shape %s, but %s has shape %s", file->path,
                          npy_format_shape(shape).text, paths->axes[0],
                          npy_format_shape(&set->shape).text);
  }
  return true;
}

// The library would refuse the point too, but could not say where it is in the user's file.
static bool refuse_point(const coordinates *set, const input_file *file, int axis, int64_t point,
                         double value) {
  npy_shape index = set->shape;
  for (int i = index.rank - 1; i >= 0; i--) {
    index.sizes[i] = point % set->shape.sizes[i];
    point /= set->shape.sizes[i];
  }
  if (set->combined) index.sizes[index.rank++] = axis;
  return console_fail("%s gives the coordinate %g at index %s, but it must be finite", file->path,
                      value, npy_format_shape(&index).text);
}

bool coordinates_load(coordinates *set, double scale, bool single) {
  int64_t count = npy_shape_count(&set->shape);
  for (int axis = 0; axis < set->dim; axis++) {
    input_file *file = &set->files[set->combined ? 0 : axis];
    npy_array view = set->combined && count ? npy_column(&file->array, axis) : file->array;
    const void *dense =
        input_file_dense(file, &view, scale, single ? NUFFT_FLOAT32 : NUFFT_FLOAT64);
    if (!dense) return false;
    for (int64_t point = 0; point < count; point++) {
      double value = single ? ((const float *)dense)[point] : ((const double *)dense)[point];
      if (!isfinite(value)) return refuse_point(set, file, axis, point, value);
    }
    set->axes[axis] = dense;
  }
  return true;
}

void coordinates_close(coordinates *set) {
  for (int i = 0; i < 3; i++) input_file_close(&set->files[i]);
}
