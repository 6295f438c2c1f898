#include "client/core_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char folder[PATH_MAX];
static core_library functions;
static job_error failure;

// At load time, because the loader's path may be relative to a directory that the program leaves.
__attribute__((constructor)) static void find_folder(void) {
  Dl_info self;
  if (dladdr(folder, &self) && realpath(self.dli_fname, folder)) *strrchr(folder, '/') = '\0';
}

static void *find_symbol(void *library, const char *name) {
  void *symbol = dlsym(library, name);
  if (!symbol)
    job_error_set(&failure, NUFFT_ERROR_DEVICE, "the embedded engine is of another release: %s",
                  dlerror());
  return symbol;
}

static void load(void) {
  char path[sizeof folder + sizeof NUFFT_CORE_FILE + 1];
  snprintf(path, sizeof path, "%s/%s", folder, NUFFT_CORE_FILE);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    job_error_set(&failure, NUFFT_ERROR_DEVICE, "cannot load the embedded engine: %s", dlerror());
    return;
  }
#define FIND(name)                                                                                 \
  functions.name = (__typeof__(functions.name))find_symbol(library, "nufft_" #name);
  CORE_LIBRARY_FUNCTIONS(FIND)
}

int core_library_load(const core_library **library, job_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  *library = &functions;
  if (failure.code) *error = failure;
  return failure.code;
}
