// The one file that is compiled for each release's folder.
#include "client/compat/caller.h"

const char dropin_built_for[] = DROPIN_RELEASE;

// The same, for a preloaded drop-in that finds this one where it expects the original.
NUFFT_EXPORT const char DROPIN_NAME(_nufftd_release)[] = DROPIN_RELEASE;
