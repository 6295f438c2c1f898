#include "client/lib/embedded/core_library.h"

#include "core/base/module.h"

#include <dlfcn.h>
#include <pthread.h>

static core_library functions;
static error_record failure;

static void *find_symbol(void *library, const char *name) {
  void *symbol = dlsym(library, name);
  if (!symbol)
    error_set(&failure, NUFFT_ERROR_DEVICE, "the embedded engine is of another release: %s",
              dlerror());
  return symbol;
}

static void load(void) {
#ifdef NUFFT_CLIENT_ONLY
  error_set(&failure, NUFFT_ERROR_DEVICE,
            "this build is only a client, with no embedded engine; name a daemon in NUFFT_SERVER, "
            "as tcp://HOST:PORT");
  return;
#endif
  void *library = module_open(NUFFT_CORE_FILE);
  if (!library) {
    error_set(&failure, NUFFT_ERROR_DEVICE, "cannot load the embedded engine: %s", dlerror());
    return;
  }
#define FIND(name)                                                                                 \
  functions.name = (__typeof__(functions.name))find_symbol(library, "nufft_" #name);
  CORE_LIBRARY_FUNCTIONS(FIND)
}

int core_library_load(const core_library **library, error_record *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  *library = &functions;
  if (failure.code) *error = failure;
  return failure.code;
}
