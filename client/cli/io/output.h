// The command's output files. Each is written as a draft, which then takes the file's name. If a
// draft cannot stand in for an existing file in every way, that file is overwritten instead, as cp
// would do. Pipes, devices and open descriptors are written directly. A function that returns false
// has printed why. For the main thread only.
#ifndef NUFFT_CLI_IO_OUTPUT_H
#define NUFFT_CLI_IO_OUTPUT_H

#include "client/cli/io/npy.h"

// Call this before the work, so that a bad path costs no time. `data` is read by the commit.
bool output_open(const char *path, const npy_shape *shape, nufft_type element, const void *data);

// No existing file changes until there is room for them all.
bool output_commit(void);

// Removes the drafts. A signal handler may call it.
void output_discard(void);

#endif
