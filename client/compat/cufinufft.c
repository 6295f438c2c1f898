#include "client/compat/cufinufft.h"

#include "client/compat/codes.h"

// The tuning fields have no effect here, but programs may read cuFINUFFT's defaults from them.
void cufinufft_default_opts(cufinufft_opts *opts) {
  *opts = (cufinufft_opts){.gpu_sort = 1, .gpu_kerevalmeth = 1, .gpu_maxsubprobsize = 1024};
}

int dropin_translate_opts(const dropin_opts *theirs, nufft_opts *ours) {
  nufft_default_opts(ours);
  if (!theirs) return 0;
  ours->modeord = theirs->modeord;
  ours->stream = theirs->gpu_stream;
  if (!theirs->gpu_spreadinterponly) return 0;
  return dropin_spread_only(ours, NUFFT_SPREAD_AS_CUFINUFFT, theirs->upsampfac);
}
