// BART's format, from and to bytes in memory. NAME.cfl holds complex64 numbers, first dimension
// fastest, and NAME.hdr lists the dimensions. Here they are an array in C order, so its last axis
// is BART's dimension 0. Nothing here does I/O, allocates or has state.
#ifndef NUFFT_CLI_IO_CFL_H
#define NUFFT_CLI_IO_CFL_H

#include "client/cli/io/npy.h"

#include <limits.h>

enum { CFL_DIMENSIONS = 16 };

// True if the path ends in .cfl. It may be NULL.
bool cfl_is_named(const char *path);

// The path of a .cfl file's header.
void cfl_name_header(const char *path, char header_path[PATH_MAX]);

// Accepts any bytes. The array lacks BART's last dimensions if they are 1, but has an axis.
int cfl_parse(const char *header, size_t header_size, const void *data, size_t data_size,
              npy_array *array, error_record *error);

// The size of one of BART's dimensions, which is 1 beyond the shape's rank.
int64_t cfl_size(const npy_shape *shape, int dimension);

// For a shape of at most CFL_DIMENSIONS axes. Returns the header's length.
size_t cfl_format_header(const npy_shape *shape, char header[NPY_HEADER_BYTES]);

#endif
