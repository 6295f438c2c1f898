#include "client/compat/cufinufft.h"

#include "client/compat/codes.h"
#include "client/compat/options.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

// The tuning fields have no effect here, but programs may read cuFINUFFT's defaults from them.
void cufinufft_default_opts(cufinufft_opts *opts) {
  const dropin_release *release = dropin_caller_release();
  cufinufft_opts shared = {.upsampfac = release->default_upsampfac,
                           .gpu_sort = 1,
                           .gpu_kerevalmeth = 1,
                           .gpu_maxsubprobsize = 1024};
  dropin_write_defaults(release, &shared, opts);
}

// A wrong type or dimension is left to libnufft, which names it.
static int check_modes(const dropin_transform *transform) {
  if (transform->type < 1 || transform->type > 2 || transform->dim > 3 || !transform->modes)
    return 0;
  double total = 1;
  for (int axis = 0; axis < transform->dim; axis++) {
    if (transform->modes[axis] < 1)
      return dropin_refuse(DROPIN_BAD_SIZE, "modes[%d] is %lld, but must be at least 1", axis,
                           (long long)transform->modes[axis]);
    total *= (double)transform->modes[axis];
  }
  if (total <= INT32_MAX) return 0;
  return dropin_refuse(DROPIN_BAD_SIZE, "there are %.0f modes in all, but the limit is %d", total,
                       INT32_MAX);
}

// Whether the word after the shared fields could be a modeord of 1. If it is anything else, every
// release means the default order. In 2.2 the word is not the struct's, and may not be mapped, so
// the kernel is asked for it.
static bool may_ask_for_fft_order(const cufinufft_opts *opts) {
  int word = 0;
  struct iovec to = {&word, sizeof word}, from = {(void *)(opts + 1), sizeof word};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0) return errno != EFAULT;
  return word == 1;
}

int dropin_translate(const dropin_transform *transform, const dropin_opts *theirs,
                     nufft_opts *ours) {
  const dropin_release *release = dropin_caller_release();
  nufft_default_opts(ours);
  int code = check_modes(transform);
  if (code || !theirs) return code;
  code = dropin_check_layout(release);
  if (!code)
    code = dropin_check_upsampfac(release, theirs->upsampfac, theirs->gpu_kerevalmeth == 1);
  if (code) return code;
  ours->stream = theirs->gpu_stream;
  ours->modeord = dropin_read_option(theirs, release->modeord_at);
  if (theirs->gpu_spreadinterponly) {
    ours->spread_only = release->kernel;
    ours->upsampfac = theirs->upsampfac;
  } else if (release->ambiguous && transform->type != 3 && may_ask_for_fft_order(theirs)) {
    return dropin_refuse_ambiguous("modeord may be 1, but cuFINUFFT 2.2 has no such option");
  }
  return 0;
}
