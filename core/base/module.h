// Opens a shared library that is installed beside the one that calls this.
#ifndef NUFFT_CORE_BASE_MODULE_H
#define NUFFT_CORE_BASE_MODULE_H

// `name` is relative to the caller's folder. NULL on failure, with the cause in dlerror().
void *module_open(const char *name);

#endif
