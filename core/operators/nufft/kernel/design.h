// Kernels for a short list of oversampling ratios, each with its measured errors. A design is made
// on first use and lasts as long as the process. Any thread may ask for one.
#ifndef NUFFT_CORE_OPERATORS_NUFFT_KERNEL_DESIGN_H
#define NUFFT_CORE_OPERATORS_NUFFT_KERNEL_DESIGN_H

#include "core/operators/nufft/kernel/kernel.h"

enum { DESIGN_LEVELS = 13 };

// Increasing. A design serves any grid with at least its level's ratio of cells to modes.
extern const double design_oversampling[DESIGN_LEVELS];

// The figures are for one axis, at the worst offset in a cell. Averages are over the band.
typedef struct kernel_design {
  nufft_kernel kernel;
  // The relative error of one point's contribution to one mode.
  double error_rms, error_mean, error_peak;
  // How much the deconvolution amplifies rounding errors that are independent from cell to cell.
  double noise_rms, noise_peak;
  // The deconvolution at the band's edge over that at its centre.
  double contrast;
} kernel_design;

const kernel_design *design_get(int level, int width);

// Fills the polynomials of a kernel whose width is set, from an even function on [-1, 1].
typedef long double design_outline(const void *context, long double z);
void design_fit(nufft_kernel *kernel, design_outline *outline, const void *context);

// No narrower kernel of this level has an error under `tol`.
int design_width_bound(int level, double tol);

#endif
