// Preloaded, this stands in for libnufft's transforms and returns at once. The time of a call
// through a binding is then what the binding adds.
#include <nufft.h>

#include <dlfcn.h>

// A plan still needs its points.
int nufft_call(const nufft_job *job, nufft_handle *handle, const nufft_opts *opts) {
  if (job->verb != NUFFT_BIND) return NUFFT_OK;
  __typeof__(nufft_call) *real = dlsym(dlopen("libnufft.so.0", RTLD_LAZY), "nufft_call");
  return real(job, handle, opts);
}
