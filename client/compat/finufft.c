#include "client/compat/finufft.h"

#include "client/compat/codes.h"

enum { FFTW_ESTIMATE_FLAG = 64, PROLATE_FORMULA = 8 };

// The tuning fields have no effect here, but programs may read FINUFFT's defaults from them.
void finufft_default_opts(finufft_opts *opts) {
  *opts = (finufft_opts){.showwarn = 1,
                         .fftw = FFTW_ESTIMATE_FLAG,
                         .spread_sort = 2,
                         .spread_kerevalmeth = 1,
                         .spread_kerpad = 1,
                         .spread_nthr_atomic = -1};
}

void finufftf_default_opts(finufft_opts *opts) { finufft_default_opts(opts); }

int dropin_translate_opts(const dropin_opts *theirs, nufft_opts *ours) {
  nufft_default_opts(ours);
  if (!theirs) return 0;
  ours->modeord = theirs->modeord;
  if (!theirs->spreadinterponly) return 0;
  if (theirs->spread_kerformula != 0 && theirs->spread_kerformula != PROLATE_FORMULA)
    return dropin_refuse(DROPIN_BAD_FORMULA, "with spreadinterponly, spread_kerformula must be 0");
  return dropin_spread_only(ours, NUFFT_SPREAD_AS_FINUFFT, theirs->upsampfac);
}
