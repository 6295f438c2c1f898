// A header has sections, each under a line such as "# Dimensions". The others are BART's notes.
#include "client/cli/io/cfl.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define refuse(error, ...) error_raise(error, NUFFT_ERROR_ARGUMENT, __VA_ARGS__)

bool cfl_is_named(const char *path) {
  const char *dot = path ? strrchr(path, '.') : NULL;
  return dot && !strcmp(dot, ".cfl");
}

void cfl_name_header(const char *path, char header_path[PATH_MAX]) {
  snprintf(header_path, PATH_MAX, "%.*shdr", (int)strlen(path) - 3, path);
}

// Returns where the section's text starts, or NULL.
static const char *find_section(const char *text, size_t size, const char *heading) {
  size_t length = strlen(heading);
  for (size_t i = 0; i + length < size; i++)
    if (!memcmp(text + i, heading, length) &&
        (text[i + length] == '\n' || text[i + length] == '\r'))
      return text + i + length;
  return NULL;
}

// In BART's order.
static bool parse_sizes(const char *at, const char *end, npy_shape *sizes) {
  for (sizes->rank = 0;;) {
    while (at < end && isspace((unsigned char)*at)) at++;
    if (at == end || *at == '#') return sizes->rank > 0;
    if (sizes->rank == NPY_MAX_RANK || !isdigit((unsigned char)*at)) return false;
    int64_t *size = &sizes->sizes[sizes->rank++];
    for (*size = 0; at < end && isdigit((unsigned char)*at); at++)
      if (__builtin_mul_overflow(*size, 10, size) || __builtin_add_overflow(*size, *at - '0', size))
        return false;
  }
}

int cfl_parse(const char *header, size_t header_size, const void *data, size_t data_size,
              npy_array *array, error_record *error) {
  npy_shape sizes, shape;
  const char *text = find_section(header, header_size, "# Dimensions");
  if (!text || !parse_sizes(text, header + header_size, &sizes))
    return refuse(error, "its .hdr must have the line '# Dimensions', and then the sizes");
  if (find_section(header, header_size, "# Data"))
    return refuse(error, "its .hdr says that the data are in another file; use bart copy");
  while (sizes.rank > 1 && sizes.sizes[sizes.rank - 1] == 1) sizes.rank--;
  if (sizes.rank > CFL_DIMENSIONS || npy_shape_count(&sizes) < 0)
    return refuse(error, "its dimensions %s are too many or too large",
                  npy_format_shape(&sizes).text);
  int64_t needed = npy_shape_count(&sizes) * element_bytes(NUFFT_COMPLEX64);
  if ((int64_t)data_size != needed)
    return refuse(error, "its dimensions %s need %lld bytes of complex64, but it has %zu",
                  npy_format_shape(&sizes).text, (long long)needed, data_size);
  shape.rank = sizes.rank;
  for (int i = 0; i < sizes.rank; i++) shape.sizes[i] = sizes.sizes[sizes.rank - 1 - i];
  *array = npy_dense(&shape, NUFFT_COMPLEX64, data);
  return NUFFT_OK;
}

int64_t cfl_size(const npy_shape *shape, int dimension) {
  return dimension < shape->rank ? shape->sizes[shape->rank - 1 - dimension] : 1;
}

size_t cfl_format_header(const npy_shape *shape, char header[NPY_HEADER_BYTES]) {
  size_t length = snprintf(header, NPY_HEADER_BYTES, "# Dimensions\n");
  for (int i = 0; i < CFL_DIMENSIONS; i++)
    length += snprintf(header + length, NPY_HEADER_BYTES - length, "%lld %s",
                       (long long)cfl_size(shape, i), i == CFL_DIMENSIONS - 1 ? "\n" : "");
  return length;
}
