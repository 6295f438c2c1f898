#include "core/cpu/nufft/generic/variant.h"

const cpu_routines VARIANT(routines) = {
    .bound = VARIANT(bound),
    .count = VARIANT(count),
    .scatter = VARIANT(scatter),
    .most_additions = VARIANT(most_additions),
    .spread = VARIANT(spread),
    .commit = VARIANT(commit),
    .interpolate = VARIANT(interpolate),
    .direct_sum = VARIANT(direct_sum),
    .fft_block = VARIANT(fft_block),
    .deconvolve = VARIANT(deconvolve),
};
