#include "core/base/module.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char own_path[PATH_MAX];

// dlopen's own $ORIGIN would name the folder of a profiler or sanitizer that intercepts the call.
// The path is resolved at load time, because it may be relative to a folder that the program
// leaves.
__attribute__((constructor)) static void find_own_path(void) {
  Dl_info info;
  if (!dladdr(own_path, &info) || !realpath(info.dli_fname, own_path)) own_path[0] = '\0';
}

void *module_open(const char *name) {
  const char *slash = strrchr(own_path, '/');
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - own_path) : 0, own_path, name);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}
