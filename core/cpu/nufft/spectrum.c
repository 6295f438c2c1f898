#include "core/cpu/nufft/spectrum.h"

#include "core/cpu/nufft/cost.h"
#include "core/cpu/nufft/scaling.h"
#include "core/cpu/runtime/threads.h"

#include <stdlib.h>

enum {
  MAX_PASSES = 4,
  BUFFER_BYTES = 2 << 20,    // for lines that fit
  STRIP_BYTES = 512,         // of each row that a block of columns reads, if the buffer allows
  TASK_CELLS = 8192,         // short lines are handed out several blocks at a time
  DECONVOLUTION_MODES = 4096 // in one task
};

typedef struct cpu_spectrum {
  spectrum_shape shape;
  const cpu_routines *routines;
  int threads, pass_count;
  int64_t lanes;
  double pass_seconds;       // for one vector
  fft_axis axes[MAX_PASSES]; // in the order of analysis
  void *tables;
  int64_t table_bytes, buffer_bytes;
} cpu_spectrum;

bool spectrum_splits_rows(const spectrum_shape *shape, int64_t lanes) {
  return 2 * shape->modes[1] * shape->modes[2] <= lanes ||
         shape->cells[0] * lanes * stage_complex_bytes(shape->single) > BUFFER_BYTES;
}

// The matrix that leaves fewest lanes idle, and is nearly square.
static int64_t matrix_rows(int64_t cells, int64_t lanes) {
  int64_t best = 1;
  double least = INFINITY;
  for (int64_t rows = (int64_t)sqrt((double)cells); rows * rows * 16 >= cells || isinf(least);
       rows--) {
    if (cells % rows != 0) continue;
    int64_t columns = cells / rows;
    double work = (double)(round_up(rows, lanes) * columns + rows * round_up(columns, lanes)) *
                  (1 + 0.01 * (double)columns / (double)rows);
    if (work < least) best = rows;
    least = fmin(least, work);
  }
  return best;
}

static void add_axis(cpu_spectrum *spectrum, pass_kind kind, int64_t length, int64_t modes,
                     int64_t lines, int64_t sheets) {
  int64_t entry_bytes = spectrum->lanes * stage_complex_bytes(spectrum->shape.single);
  fft_axis *axis = &spectrum->axes[spectrum->pass_count++];
  *axis = (fft_axis){
      .kind = kind, .line.length = length, .modes = modes, .lines = lines, .sheets = sheets};
  axis->pitch = length | 1; // so that the strips fall in different cache sets
  // Wide blocks make the best use of memory, but must leave two for each thread.
  int64_t across = divide_up(lines, spectrum->lanes);
  int64_t strips = kind == PASS_ROWS ? 1 : smaller(STRIP_BYTES / entry_bytes, across);
  strips = smaller(strips, BUFFER_BYTES / (length * entry_bytes));
  strips = larger(1, smaller(strips, sheets * across / (2 * (int64_t)spectrum->threads)));
  axis->block = strips * spectrum->lanes;
  spectrum->buffer_bytes =
      larger(spectrum->buffer_bytes, backend_align(strips * axis->pitch * entry_bytes));
}

static void choose_passes(cpu_spectrum *spectrum) {
  const spectrum_shape *shape = &spectrum->shape;
  const int64_t *cells = shape->cells, *modes = shape->modes;
  if (shape->dim > 2) add_axis(spectrum, PASS_COLUMNS, cells[2], modes[2], cells[0] * cells[1], 1);
  if (shape->dim > 1) add_axis(spectrum, PASS_COLUMNS, cells[1], modes[1], cells[0], modes[2]);
  if (!spectrum_splits_rows(shape, spectrum->lanes)) {
    add_axis(spectrum, PASS_ROWS, cells[0], modes[0], modes[1] * modes[2], 1);
    return;
  }
  int64_t rows = matrix_rows(cells[0], spectrum->lanes);
  add_axis(spectrum, PASS_TWISTED, rows, rows, cells[0] / rows, modes[1] * modes[2]);
  add_axis(spectrum, PASS_FOLDED, cells[0] / rows, modes[0], rows, modes[1] * modes[2]);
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
                               fft_axis *axis, char *table) {
  int64_t cells = axis->line.length * (axis->kind == PASS_FOLDED ? axis->lines : 1);
  table += axis->modes / 2 * stage_complex_bytes(spectrum->shape.single) / 2;
  deconvolution_work job = {spectrum->routines, &kernel->transform, cells, axis->modes / 2 + 1,
                            table};
  int64_t tasks = divide_up(job.count, DECONVOLUTION_MODES);
  threads_run(threads_workers(spectrum->threads, tasks,
                              cpu_costs.task_seconds.deconvolution_entry * (double)job.count),
              tasks, deconvolution_task, &job);
  axis->deconvolution = table;
}

static int twiddle_shift(const fft_axis *axis) { return ilogb((double)axis->lines); }

static int64_t coarse_roots(const fft_axis *axis) {
  return ((axis->line.length * axis->lines) >> twiddle_shift(axis)) + 1;
}

static int64_t twiddle_bytes(const cpu_spectrum *spectrum, const fft_axis *axis) {
  return backend_align(axis->line.length * spectrum->lanes *
                       stage_complex_bytes(spectrum->shape.single));
}

// Those of the copies, without the line's own.
static int64_t table_bytes(const cpu_spectrum *spectrum, const fft_axis *axis) {
  if (axis->kind != PASS_TWISTED)
    return backend_align((axis->modes + 1) * stage_complex_bytes(spectrum->shape.single) / 2);
  int64_t roots = coarse_roots(axis) + ((int64_t)1 << twiddle_shift(axis));
  return twiddle_bytes(spectrum, axis) + backend_align(roots * stage_complex_bytes(false));
}

static void fill_twiddles(const cpu_spectrum *spectrum, fft_axis *axis, char *table) {
  int64_t cells = axis->line.length * axis->lines, lanes = spectrum->lanes;
  for (int64_t row = 0; row < axis->line.length; row++)
    for (int64_t lane = 0; lane < lanes; lane++)
      radix_store_root(table, spectrum->shape.single, 2 * row * lanes + lane, lanes, row * lane,
                       cells);
  axis->twiddles = table;
  axis->shift = twiddle_shift(axis);
  double *coarse = (double *)(table + twiddle_bytes(spectrum, axis));
  double *fine = coarse + 2 * coarse_roots(axis);
  for (int64_t i = 0; i < coarse_roots(axis); i++)
    radix_store_root(coarse, false, 2 * i, 1, i << axis->shift, cells);
  for (int64_t i = 0; i < (int64_t)1 << axis->shift; i++)
    radix_store_root(fine, false, 2 * i, 1, i, cells);
  axis->coarse = coarse;
  axis->fine = fine;
}

int cpu_spectrum_create(const backend_call *call, const spectrum_shape *shape,
                        const nufft_kernel *kernel, void **created, int64_t *bytes) {
  const cpu_device *device = call->device;
  cpu_spectrum *spectrum = malloc(sizeof *spectrum);
  if (!spectrum) return error_no_host_memory(call->error);
  *spectrum = (cpu_spectrum){.shape = *shape,
                             .routines = cpu_routines_of(device, shape->single),
                             .threads = device->threads,
                             .lanes = cpu_lanes(device, shape->single)};
  choose_passes(spectrum);
  spectrum->pass_seconds = cost_spectrum(device, shape) / spectrum->pass_count;
  for (const fft_axis *axis = spectrum->axes; axis < spectrum->axes + spectrum->pass_count; axis++)
    spectrum->table_bytes +=
        table_bytes(spectrum, axis) + radix_plan_bytes(axis->line.length, shape->single);
  *bytes = spectrum->table_bytes;
  int status = call->allocate(call, spectrum->table_bytes, &spectrum->tables);
  if (status) {
    free(spectrum);
    return status;
  }

  char *table = spectrum->tables;
  for (fft_axis *axis = spectrum->axes; axis < spectrum->axes + spectrum->pass_count; axis++) {
    if (axis->kind == PASS_TWISTED) fill_twiddles(spectrum, axis, table);
    if (axis->kind != PASS_TWISTED) fill_deconvolution(spectrum, kernel, axis, table);
    table += table_bytes(spectrum, axis);
    axis->line = radix_plan_make(axis->line.length, shape->single, table);
    table += radix_plan_bytes(axis->line.length, shape->single);
  }
  *created = spectrum;
  return NUFFT_OK;
}

void cpu_spectrum_destroy(const backend_call *call, void *handle) {
  cpu_spectrum *spectrum = handle;
  if (!spectrum) return;
  call->release(call, spectrum->tables, spectrum->table_bytes);
  free(spectrum);
}

const char *cpu_spectrum_method(const void *handle) {
  const cpu_spectrum *spectrum = handle;
  return spectrum->pass_count > spectrum->shape.dim ? "pruned passes, with each row in two"
                                                    : "pruned passes";
}

static int64_t blocks_of(const fft_axis *axis, int64_t vectors) {
  return vectors * axis->sheets * divide_up(axis->lines, axis->block);
}

static int workers_of(const cpu_spectrum *spectrum, int64_t vectors) {
  int64_t blocks = 1;
  for (int i = 0; i < spectrum->pass_count; i++)
    blocks = larger(blocks, blocks_of(&spectrum->axes[i], vectors));
  return threads_workers(spectrum->threads, blocks, (double)vectors * spectrum->pass_seconds);
}

int cpu_spectrum_prepare(const backend_call *call, void *handle, int64_t vectors,
                         int64_t *scratch_bytes) {
  (void)call;
  const cpu_spectrum *spectrum = handle;
  *scratch_bytes = workers_of(spectrum, vectors) * spectrum->buffer_bytes;
  return NUFFT_OK;
}

// A sheet of columns is a whole plane.
static fft_array array_of(void *data, const int64_t sizes[3], const spectrum_shape *shape,
                          const fft_axis *axis) {
  return (fft_array){data, axis->kind == PASS_COLUMNS ? 1 : shape->modes[1], sizes[0],
                     sizes[0] * sizes[1], stage_volume(sizes)};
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

static int transform(const cpu_spectrum *spectrum, const stage_arguments *arguments,
                     bool analysing) {
  const spectrum_shape *shape = &spectrum->shape;
  int last = spectrum->pass_count - 1, workers = workers_of(spectrum, arguments->vectors);
  for (int step = 0; step <= last; step++) {
    int index = analysing ? step : last - step;
    const fft_axis *axis = &spectrum->axes[index];
    fft_array grid = array_of(arguments->grid, shape->cells, shape, axis);
    transforming job = {
        .spectrum = spectrum,
        .pass = {axis, analysing, arguments->fft_order, arguments->sign, grid,
                 index == last ? array_of(arguments->values, shape->modes, shape, axis) : grid,
                 index == last ? arguments->scales : (value_scales){0}},
        .blocks = blocks_of(axis, arguments->vectors),
        .blocks_per_task = divide_up(TASK_CELLS, axis->block * axis->line.length),
        .scratch = arguments->scratch,
    };
    threads_run(workers, divide_up(job.blocks, job.blocks_per_task), transform_task, &job);
  }
  return NUFFT_OK;
}

int cpu_analyse(const backend_call *call, void *handle, const stage_arguments *arguments) {
  (void)call;
  return transform(handle, arguments, true);
}

int cpu_synthesise(const backend_call *call, void *handle, const stage_arguments *arguments) {
  cpu_search_scales(call, arguments->search);
  return transform(handle, arguments, false);
}
