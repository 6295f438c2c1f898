#include "core/cpu/nufft/spectrum.h"

#include "core/cpu/nufft/cost.h"
#include "core/cpu/nufft/scaling.h"
#include "core/cpu/runtime/threads.h"

#include <stdlib.h>

enum {
  LONG_CELLS = 16384,        // past this, FFTW's unmeasured plans lose to a matrix
  STRIP_BYTES = 256,         // of each row that a block of columns reads
  BLOCK_BYTES = 1 << 20,     // fewer columns are taken if they are long
  TASK_CELLS = 8192,         // short lines are handed out several blocks at a time
  DECONVOLUTION_MODES = 4096 // in one task
};

typedef struct cpu_spectrum {
  spectrum_shape shape;
  const cpu_routines *routines;
  int threads, pass_count;
  fft_axis axes[3]; // in the order of analysis
  void *tables;
  int64_t table_bytes, buffer_bytes;
} cpu_spectrum;

bool spectrum_is_long(const spectrum_shape *shape) {
  return shape->dim == 1 && shape->cells[0] > LONG_CELLS;
}

static int64_t matrix_rows(const spectrum_shape *shape) {
  if (!spectrum_is_long(shape)) return 1;
  // Rows have an even length, which keeps them aligned for FFTW.
  int64_t half = shape->cells[0] / 2, rows = (int64_t)sqrt((double)shape->cells[0]);
  while (half % rows != 0) rows--;
  return rows;
}

static void add_axis(cpu_spectrum *spectrum, pass_kind kind, int64_t length, int64_t modes,
                     int64_t lines) {
  int64_t complex_bytes = stage_complex_bytes(spectrum->shape.single);
  fft_axis *axis = &spectrum->axes[spectrum->pass_count++];
  *axis = (fft_axis){.kind = kind, .length = length, .modes = modes, .lines = lines};
  // An odd number of cache lines, so that the lines of a block fall in different cache sets.
  axis->pitch = (divide_up(length * complex_bytes, 64) | 1) * 64 / complex_bytes;
  int64_t fitting = larger(1, BLOCK_BYTES / (length * complex_bytes));
  axis->block =
      kind == PASS_ROWS ? 1 : smaller(smaller(STRIP_BYTES / complex_bytes, lines), fitting);
  spectrum->buffer_bytes = larger(spectrum->buffer_bytes,
                                  backend_align((axis->block + 1) * axis->pitch * complex_bytes));
}

static void choose_passes(cpu_spectrum *spectrum) {
  const int64_t *cells = spectrum->shape.cells, *modes = spectrum->shape.modes;
  int64_t rows = matrix_rows(&spectrum->shape);
  if (rows > 1) {
    add_axis(spectrum, PASS_TWISTED, rows, rows, cells[0] / rows);
    add_axis(spectrum, PASS_FOLDED, cells[0] / rows, modes[0], rows);
    return;
  }
  add_axis(spectrum, PASS_ROWS, cells[0], modes[0], cells[1] * cells[2]);
  for (int axis = 1; axis < spectrum->shape.dim; axis++)
    add_axis(spectrum, PASS_COLUMNS, cells[axis], modes[axis], modes[0]);
}

typedef struct deconvolution_work {
  const cpu_routines *routines;
  const kernel_series *transform;
  int64_t cells, count;
  void *table;
} deconvolution_work;

static void deconvolution_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const deconvolution_work *job = context;
  int64_t begin = task * DECONVOLUTION_MODES;
  job->routines->deconvolve(job->transform, job->cells, begin,
                            smaller(begin + DECONVOLUTION_MODES, job->count), job->table);
}

static void fill_deconvolution(const cpu_spectrum *spectrum, const nufft_kernel *kernel,
                               fft_axis *axis, void *table) {
  int64_t cells = axis->length * (axis->kind == PASS_FOLDED ? axis->lines : 1);
  deconvolution_work job = {spectrum->routines, &kernel->transform, cells, axis->modes / 2 + 1,
                            table};
  int64_t tasks = divide_up(job.count, DECONVOLUTION_MODES);
  threads_run(threads_workers(spectrum->threads, tasks,
                              cpu_costs.task_seconds.deconvolution_entry * (double)job.count),
              tasks, deconvolution_task, &job);
  axis->deconvolution = table;
}

static void fill_roots(double *roots, int64_t count, int64_t step, int64_t cells) {
  for (int64_t i = 0; i < count; i++) {
    int64_t n = i * step % cells;
    sincos(-2 * M_PI * (double)(2 * n > cells ? n - cells : n) / (double)cells, &roots[2 * i + 1],
           &roots[2 * i]);
  }
}

static int twiddle_shift(const fft_axis *axis) { return ilogb((double)axis->lines); }

static int64_t coarse_roots(const fft_axis *axis) {
  return ((axis->length * axis->lines) >> twiddle_shift(axis)) + 1;
}

static int64_t table_bytes(const fft_axis *axis, bool single) {
  if (axis->kind != PASS_TWISTED)
    return backend_align((axis->modes / 2 + 1) * stage_complex_bytes(single) / 2);
  int64_t roots = coarse_roots(axis) + ((int64_t)1 << twiddle_shift(axis));
  return backend_align(roots * stage_complex_bytes(false) +
                       axis->length * axis->block * stage_complex_bytes(single));
}

static void fill_twiddles(fft_axis *axis, bool single, double *table) {
  int64_t cells = axis->length * axis->lines, step = (int64_t)1 << twiddle_shift(axis);
  double *fine = table + 2 * coarse_roots(axis), *twiddles = fine + 2 * step;
  fill_roots(table, coarse_roots(axis), step, cells);
  fill_roots(fine, step, 1, cells);
  axis->coarse = table;
  axis->fine = fine;
  axis->shift = twiddle_shift(axis);
  axis->twiddles = twiddles;
  for (int64_t row = 0; row < axis->length; row++) {
    double roots[STRIP_BYTES / sizeof(float)] = {0};
    fill_roots(roots, axis->block, row, cells);
    for (int64_t i = 0; i < 2 * axis->block; i++) {
      if (single) ((float *)twiddles)[2 * row * axis->block + i] = (float)roots[i];
      if (!single) twiddles[2 * row * axis->block + i] = roots[i];
    }
  }
}

int cpu_spectrum_create(const backend_call *call, const spectrum_shape *shape,
                        const nufft_kernel *kernel, void **created, int64_t *bytes) {
  const cpu_device *device = call->device;
  cpu_spectrum *spectrum = malloc(sizeof *spectrum);
  if (!spectrum) return error_no_host_memory(call->error);
  *spectrum = (cpu_spectrum){.shape = *shape,
                             .routines = cpu_routines_of(device, shape->single),
                             .threads = device->threads};
  choose_passes(spectrum);
  *bytes = 0;
  for (int i = 0; i < spectrum->pass_count; i++)
    spectrum->table_bytes += table_bytes(&spectrum->axes[i], shape->single);
  int status = call->allocate(call, spectrum->table_bytes, &spectrum->tables);

  char *table = spectrum->tables;
  for (int i = 0; status == NUFFT_OK && i < spectrum->pass_count; i++) {
    fft_axis *axis = &spectrum->axes[i];
    if (axis->kind == PASS_TWISTED) fill_twiddles(axis, shape->single, (double *)table);
    if (axis->kind != PASS_TWISTED) fill_deconvolution(spectrum, kernel, axis, table);
    table += table_bytes(axis, shape->single);
    axis->line = (line_fft){
        .single = shape->single, .destroys_input = true, .length = axis->length, .count = 1};
    status = line_fft_plan(call, &axis->line, false, &axis->plan);
    // FFTW keeps about one twiddle factor per cell.
    *bytes += table_bytes(axis, shape->single) + axis->length * stage_complex_bytes(shape->single);
  }
  if (status != NUFFT_OK) cpu_spectrum_destroy(call, spectrum);
  *created = status == NUFFT_OK ? spectrum : NULL;
  return status;
}

void cpu_spectrum_destroy(const backend_call *call, void *handle) {
  cpu_spectrum *spectrum = handle;
  if (!spectrum) return;
  for (int i = 0; i < spectrum->pass_count; i++)
    line_fft_destroy(&spectrum->axes[i].line, spectrum->axes[i].plan);
  call->release(call, spectrum->tables, spectrum->table_bytes);
  free(spectrum);
}

const char *cpu_spectrum_method(const void *handle) {
  const cpu_spectrum *spectrum = handle;
  if (spectrum->shape.dim > 1) return "pruned FFTW passes";
  return spectrum->pass_count > 1 ? "FFTW in two passes" : "FFTW";
}

// In 3D the pass along y has a sheet for each cell along z, and that along z for each mode along y.
static int64_t sheets_of(const cpu_spectrum *spectrum, int index) {
  if (spectrum->axes[index].kind != PASS_COLUMNS) return 1;
  return index == 1 ? spectrum->shape.cells[2] : spectrum->shape.modes[1];
}

static int64_t blocks_of(const cpu_spectrum *spectrum, int index, int64_t vectors) {
  const fft_axis *axis = &spectrum->axes[index];
  return vectors * sheets_of(spectrum, index) * divide_up(axis->lines, axis->block);
}

static int workers_of(const cpu_spectrum *spectrum, int64_t vectors) {
  int64_t blocks = 1;
  for (int i = 0; i < spectrum->pass_count; i++)
    blocks = larger(blocks, blocks_of(spectrum, i, vectors));
  double seconds = (double)vectors * cost_spectrum(&spectrum->shape) / spectrum->pass_count;
  return threads_workers(spectrum->threads, blocks, seconds);
}

int cpu_spectrum_prepare(const backend_call *call, void *handle, int64_t vectors,
                         int64_t *scratch_bytes) {
  (void)call;
  const cpu_spectrum *spectrum = handle;
  *scratch_bytes = workers_of(spectrum, vectors) * spectrum->buffer_bytes;
  return NUFFT_OK;
}

static fft_array array_of(void *data, const int64_t sizes[3], int index) {
  int64_t plane = sizes[0] * sizes[1];
  return (fft_array){data, index == 2 ? plane : sizes[0], index == 2 ? sizes[0] : plane,
                     plane * sizes[2]};
}

typedef struct transforming {
  const cpu_spectrum *spectrum;
  fft_pass pass;
  int64_t blocks, blocks_per_task;
  char *scratch;
} transforming;

static void transform_task(const void *context, int64_t task, int worker) {
  const transforming *job = context;
  int64_t begin = task * job->blocks_per_task;
  for (int64_t block = begin; block < smaller(begin + job->blocks_per_task, job->blocks); block++)
    job->spectrum->routines->fft_block(&job->pass, block,
                                       job->scratch + worker * job->spectrum->buffer_bytes);
}

// Between passes, the modes of the axes already analysed lie at the start of the grid's lines.
static int transform(const backend_call *call, const cpu_spectrum *spectrum,
                     const stage_arguments *arguments, bool analysing) {
  int last = spectrum->pass_count - 1, workers = workers_of(spectrum, arguments->vectors);
  for (int step = 0; step <= last; step++) {
    int index = analysing ? step : last - step;
    const fft_axis *axis = &spectrum->axes[index];
    fft_array grid = array_of(arguments->grid, spectrum->shape.cells, index);
    if (axis->kind == PASS_TWISTED) grid.stride = axis->lines;
    if (axis->kind == PASS_FOLDED) grid.stride = axis->length;
    transforming job = {
        .spectrum = spectrum,
        .pass = {axis, analysing, arguments->sign > 0, arguments->fft_order,
                 sheets_of(spectrum, index), grid,
                 index == last ? array_of(arguments->values, spectrum->shape.modes, index) : grid,
                 index == last ? arguments->scales : (value_scales){0}},
        .blocks = blocks_of(spectrum, index, arguments->vectors),
        .blocks_per_task = divide_up(TASK_CELLS, axis->block * axis->length),
        .scratch = arguments->scratch,
    };
    int status = line_fft_run_tasks(call, workers, divide_up(job.blocks, job.blocks_per_task),
                                    transform_task, &job);
    if (status) return status;
  }
  return NUFFT_OK;
}

int cpu_analyse(const backend_call *call, void *handle, const stage_arguments *arguments) {
  return transform(call, handle, arguments, true);
}

int cpu_synthesise(const backend_call *call, void *handle, const stage_arguments *arguments) {
  cpu_search_scales(call, arguments->search);
  return transform(call, handle, arguments, false);
}
