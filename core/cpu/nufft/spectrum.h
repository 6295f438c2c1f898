// The FFT between a grid and its low modes, as passes of one-dimensional FFTs that skip the lines
// which hold no mode. A spectrum owns its tables and plans, does not change once made, and may
// serve several threads at once. The functions are those of nufft_stages.
#ifndef NUFFT_CORE_CPU_NUFFT_SPECTRUM_H
#define NUFFT_CORE_CPU_NUFFT_SPECTRUM_H

#include "core/cpu/nufft/radix_plan.h"
#include "core/cpu/nufft/routines.h"

// A pass copies a block of neighbouring lines into a buffer, transforms them, and copies them out.
// Analysis takes the slowest axis first, and leaves its modes at the start of the grid's lines.
typedef enum pass_kind {
  PASS_COLUMNS, // along y or z
  PASS_ROWS,    // along x
  // Where rows are long or too few to fill the lanes, each is a matrix, with cell l in column
  // l % columns and mode k in row k % rows.
  PASS_TWISTED, // down its columns, with the twiddle factors
  PASS_FOLDED,  // along its rows, to or from the modes
} pass_kind;

// The part of a pass that is fixed when the spectrum is made.
typedef struct fft_axis {
  pass_kind kind;
  radix_plan line;
  int64_t modes;
  int64_t lines, sheets;     // side by side in a sheet, and sheets in a vector
  int64_t block, pitch;      // lines in the buffer, and entries between its strips
  const void *deconvolution; // of mode 0, with the negative modes before it
  // exp(-2 pi i n / cells) is coarse[n >> shift] * fine[n % 2^shift], as pairs of doubles.
  const double *coarse, *fine;
  int shift;
  const void *twiddles; // [length][part][lane]: those of the first strip
} fft_axis;

// A stack of planes, of which a pass uses the first `rows` rows. Strides are in cells.
typedef struct fft_array {
  void *data;
  int64_t rows, row_stride, plane_stride, vector_stride;
} fft_array;

static inline int64_t fft_row_start(const fft_array *array, int64_t vector, int64_t row) {
  return vector * array->vector_stride + row / array->rows * array->plane_stride +
         row % array->rows * array->row_stride;
}

typedef struct fft_pass {
  const fft_axis *axis;
  bool analysing, fft_order;
  int sign;
  fft_array cells, modes; // a sheet starts at each of their rows
  value_scales scales;    // of the modes
} fft_pass;

int cpu_spectrum_create(const backend_call *call, const spectrum_shape *shape,
                        const nufft_kernel *kernel, void **created, int64_t *bytes);
void cpu_spectrum_destroy(const backend_call *call, void *handle);
const char *cpu_spectrum_method(const void *handle);
int cpu_spectrum_prepare(const backend_call *call, void *handle, int64_t vectors,
                         int64_t *scratch_bytes);
int cpu_analyse(const backend_call *call, void *handle, const stage_arguments *arguments);
int cpu_synthesise(const backend_call *call, void *handle, const stage_arguments *arguments);

// Whether each row is transformed as a matrix, with this many lanes in a vector.
bool spectrum_splits_rows(const spectrum_shape *shape, int64_t lanes);

#endif
