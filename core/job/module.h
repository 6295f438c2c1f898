// Opens a shared library that is installed beside the one that calls this.
#ifndef NUFFT_JOB_MODULE_H
#define NUFFT_JOB_MODULE_H

// `name` is relative to the caller's folder. NULL on failure, with the cause in dlerror().
void *job_open_module(const char *name);

#endif
