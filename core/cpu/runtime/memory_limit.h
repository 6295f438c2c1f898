// How much memory this process may use. Each function gives INT64_MAX where it finds no limit, and
// any thread may call it.
#ifndef NUFFT_CORE_CPU_RUNTIME_MEMORY_LIMIT_H
#define NUFFT_CORE_CPU_RUNTIME_MEMORY_LIMIT_H

#include <stdint.h>

// The lower of `ulimit -v` and `ulimit -d`.
int64_t memory_limit_on_addresses(void);

// The lowest limit of the process's control group and its ancestors, in version 1 or 2. `groups` is
// a file like /proc/self/cgroup, and `root` a folder like /sys/fs/cgroup.
int64_t memory_limit_of_cgroup(const char *groups, const char *root);

// The machine's memory or, if it is less, seven eighths of either limit. The rest is for the
// program itself.
int64_t memory_limit_of_process(void);

#endif
