// The command's input files, which stay mapped until it exits. One that is cut short while the
// library reads it ends the command, with a message. For the main thread only.
#ifndef NUFFT_CLI_IO_INPUT_H
#define NUFFT_CLI_IO_INPUT_H

#include "client/cli/io/npy.h"

// Prints why, and returns false, if the file is not one array.
bool input_open(const char *path, npy_array *array);

// True if `path` leads to an input.
bool input_is_at(const char *path);

// Refuses the file in which `data` lies, if there is one and it has changed since it was opened.
// Call it after the last read.
bool input_check_unchanged(const void *data);

#endif
