// The .npy files that the command reads and writes. A function that returns false or NULL has
// printed why. Both structs start zeroed, and may be closed in any state. For the main thread only.
#ifndef NUFFT_CLI_FILES_H
#define NUFFT_CLI_FILES_H

#include "client/cli/npy.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct input_file {
  const char *path;
  struct stat identity;
  void *mapping;
  npy_array array;
  void *copies[3]; // made by input_file_dense: one for each column at most
  int copy_count;
} input_file;

bool input_file_open(input_file *file, const char *path);

// The elements of `view`, which is the file's array or a column of it, scaled and in C order. They
// last until the file is closed, and are copied only if they must be.
const void *input_file_dense(input_file *file, const npy_array *view, double scale,
                             nufft_type element);

// True if the file is open and `path` leads to it.
bool input_file_is_at(const input_file *file, const char *path);

void input_file_close(input_file *file);

// A file that appears whole or not at all: it is written under another name, and then renamed. An
// interrupt removes the draft. A pipe or a device is written directly. Open one at a time.
typedef struct output_file {
  const char *path;
  char *destination; // `path` with links followed; NULL for a pipe or a device
  FILE *stream;
} output_file;

// Call this before the work, so that a bad path costs no time.
bool output_file_open(output_file *file, const char *path);
bool output_file_commit(output_file *file, const npy_shape *shape, nufft_type element,
                        const void *data);

// Discards what was not committed.
void output_file_close(output_file *file);

// Memory for `count` elements, to be freed with free(). `path` is the file that they are for.
void *files_allocate(int64_t count, nufft_type element, const char *path);

#endif
