// Linked into a copy of the `nufft` command, to reach what a sound and quick library never shows.
#include <nufft.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// The linker's --wrap option gives the names.
// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(nufft1d1) __real_nufft1d1;
__typeof__(nufft_call) __real_nufft_call;

// Misses the demo's tolerance by a factor of two.
int __wrap_nufft1d1(int64_t m, const double *x, const nufft_complex *c, int sign, double tol,
                    int64_t n1, nufft_complex *f, const nufft_opts *opts) {
  int status = __real_nufft1d1(m, x, c, sign, tol, n1, f, opts);
  for (int64_t k = 0; k < n1; k++) f[k] *= 1 + 2 * tol;
  return status;
}

// Takes long enough for a progress line, and for an interrupt to arrive. Or it waits for a test
// to change its files.
int __wrap_nufft_call(const nufft_job *job, nufft_handle *handle, const nufft_opts *opts) {
  if (getenv("STOP_BEFORE_CALL"))
    raise(SIGSTOP);
  else
    sleep(1);
  return __real_nufft_call(job, handle, opts);
}
// NOLINTEND(bugprone-reserved-identifier)
