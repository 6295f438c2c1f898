#include "client/compat/caller.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// nufftd-switch links this library into a Python package, which states its version. Else NULL.
static const dropin_release *release_of_package(void) {
  Dl_info self;
  const char *slash = dladdr(dropin_built_for, &self) ? strrchr(self.dli_fname, '/') : NULL;
  if (!slash) return NULL;
  char path[PATH_MAX], line[256], version[16];
  snprintf(path, sizeof path, "%.*s/__init__.py", (int)(slash - self.dli_fname), self.dli_fname);
  FILE *file = fopen(path, "re");
  if (!file) return NULL;
  bool found = false;
  while (!found && fgets(line, sizeof line, file))
    found = sscanf(line, "__version__ = %*['\"]%15[0-9.]", version) == 1;
  fclose(file);
  return found ? dropin_release_named(DROPIN_LIBRARY, version) : NULL;
}

// Releases differ in which bytes their default_opts writes.
static const dropin_release *release_of_original(void (*default_opts)(void *)) {
  enum { WORDS = 256, UNTOUCHED = 0x5A5A5A5A };
  _Alignas(16) int32_t words[WORDS];
  for (int i = 0; i < WORDS; i++) words[i] = UNTOUCHED;
  default_opts(words);
  size_t end = 0, written = 0;
  for (size_t i = 0; i < WORDS; i++) {
    if (words[i] == UNTOUCHED) continue;
    written += sizeof *words;
    end = (i + 1) * sizeof *words;
  }
  return dropin_release_with_layout(DROPIN_LIBRARY, end, end - written);
}

// A preloaded drop-in stands in front of the library that the program was linked to. Else NULL.
static const dropin_release *release_of_shadowed_library(void) {
  static const char function[] = DROPIN_LIBRARY "_default_opts";
  // The library of a plugin is not among the global symbols, but is known by its name.
  void *library = dlsym(RTLD_NEXT, function)
                      ? RTLD_NEXT
                      : dlopen("lib" DROPIN_LIBRARY ".so", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return NULL;
  const char *ours = dlsym(library, DROPIN_LIBRARY "_nufftd_release");
  void (*default_opts)(void *) = (void (*)(void *))dlsym(library, function);
  const dropin_release *release = NULL;
  if (ours && *ours) release = dropin_release_named(DROPIN_LIBRARY, ours);
  if (!ours && default_opts) release = release_of_original(default_opts);
  if (library != RTLD_NEXT) dlclose(library);
  return release;
}

const dropin_release *dropin_caller_release(void) {
  // Threads that race here find the same answer. A lock could deadlock with the loader's.
  static _Atomic(const dropin_release *) known;
  const dropin_release *release = known;
  if (release) return release;
  if (*dropin_built_for) release = dropin_release_named(DROPIN_LIBRARY, dropin_built_for);
  if (!release) release = release_of_package();
  if (!release) release = release_of_shadowed_library();
  if (!release) release = dropin_release_named(DROPIN_LIBRARY, DROPIN_ANY_RELEASE);
  known = release;
  return release;
}
