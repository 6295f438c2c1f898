// The FFT between a grid and its low modes, as passes of one-dimensional FFTs that skip the lines
// which hold no mode. A spectrum owns its tables and plans, does not change once made, and may
// serve several threads at once. The functions are those of nufft_stages.
#ifndef NUFFT_CORE_CPU_NUFFT_SPECTRUM_H
#define NUFFT_CORE_CPU_NUFFT_SPECTRUM_H

#include "core/cpu/nufft/routines.h"
#include "core/cpu/runtime/fftw_lines.h"

// A pass copies a block of neighbouring lines into a buffer, transforms them, and copies them out.
typedef enum pass_kind {
  PASS_ROWS,    // along the first axis
  PASS_COLUMNS, // along another
  // A long 1D grid is a matrix, with cell l at column l % row_cells and mode k in row k % rows.
  PASS_TWISTED, // down its columns, with the twiddle factors
  PASS_FOLDED,  // along its rows, to or from the modes
} pass_kind;

// The part of a pass that is fixed when the spectrum is made.
typedef struct fft_axis {
  pass_kind kind;
  line_fft line;
  void *plan; // forward only: the other sign mirrors the modes
  int64_t length, modes;
  int64_t lines;        // side by side in a sheet
  int64_t block, pitch; // lines in the buffer, and cells between them
  const void *deconvolution;
  // exp(-2 pi i n / cells) is coarse[n >> shift] * fine[n % 2^shift], as pairs of doubles.
  const double *coarse, *fine;
  int shift;
  const void *twiddles; // [length][block]: those of the first block
} fft_axis;

// Strides in cells: between the elements of a line or, for rows, between lines; then between
// sheets, and between vectors.
typedef struct fft_array {
  void *data;
  int64_t stride, sheet_stride, vector_stride;
} fft_array;

typedef struct fft_pass {
  const fft_axis *axis;
  bool analysing, mirrored, fft_order;
  int64_t sheets;
  fft_array cells, modes;
  value_scales scales; // of the modes
} fft_pass;

int cpu_spectrum_create(const backend_call *call, const spectrum_shape *shape,
                        const nufft_kernel *kernel, void **created, int64_t *bytes);
void cpu_spectrum_destroy(const backend_call *call, void *handle);
const char *cpu_spectrum_method(const void *handle);
int cpu_spectrum_prepare(const backend_call *call, void *handle, int64_t vectors,
                         int64_t *scratch_bytes);
int cpu_analyse(const backend_call *call, void *handle, const stage_arguments *arguments);
int cpu_synthesise(const backend_call *call, void *handle, const stage_arguments *arguments);

// Whether the grid is transformed as a matrix.
bool spectrum_is_long(const spectrum_shape *shape);

#endif
