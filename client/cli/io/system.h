// What the command gains from calls that only Linux has. system_linux.c makes them, and
// system_portable.c does without them for the client-only build.
#ifndef NUFFT_CLI_IO_SYSTEM_H
#define NUFFT_CLI_IO_SYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

// Gives the file `to` the owner, mode and all other attributes of `from`, whose status is `old`.
// False if that cannot be done in full.
bool system_copy_attributes(int from, const struct stat *old, int to);

// False, with errno set, if the file is known to have no room to grow to this size.
bool system_reserve(int descriptor, size_t size);

// Makes the first touch of a large block cheaper.
void system_use_huge_pages(void *memory, size_t size);

#endif
