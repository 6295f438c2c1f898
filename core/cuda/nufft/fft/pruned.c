#include "core/cuda/nufft/fft/pruned.h"

#include "core/base/integers.h"
#include "core/cuda/nufft/fft/radices.h"
#include "core/cuda/nufft/scaling.h"

// While an axis is transformed, earlier axes hold modes and later ones cells.
static int64_t inner_lines(const spectrum_shape *shape, int axis) {
  return (axis > 0 ? shape->modes[0] : 1) * (axis > 1 ? shape->modes[1] : 1);
}

static int64_t outer_lines(const spectrum_shape *shape, int axis) {
  return (axis < 1 ? shape->cells[1] : 1) * (axis < 2 ? shape->cells[2] : 1);
}

static bool joined(const spectrum_shape *shape, const pruned_fft *fft) {
  return fft->passes > shape->dim;
}

int64_t pruned_plan(const cuda_device *device, const spectrum_shape *shape, pruned_fft *fft) {
  int64_t lengths[3] = {0}, bytes = 0;
  fft->passes = pruned_lengths(device, shape, lengths);
  for (int pass = 0; pass < fft->passes && pass < 3; pass++) {
    fft->plans[pass] = radices_choose((int32_t)lengths[pass],
                                      stage_volume(shape->cells) < 4096 * device->multiprocessors);
    bytes += radices_table_bytes(&fft->plans[pass], shape->single);
  }
  if (!joined(shape, fft)) return bytes;
  if (!pruned_joins(device, shape, INT32_MAX)) {
    fft->unjoined = radices_choose((int32_t)shape->cells[0], false);
    bytes += radices_table_bytes(&fft->unjoined, shape->single);
  }
  return bytes + fft_join_rows(&fft->plans[0]) * lengths[1] * stage_complex_bytes(shape->single);
}

int pruned_fill(const backend_call *call, const spectrum_shape *shape, pruned_fft *fft,
                void *memory) {
  int status = NUFFT_OK;
  for (int pass = 0; pass < fft->passes && !status; pass++) {
    status = radices_fill(call, &fft->plans[pass], shape->single, memory);
    memory = (char *)memory + radices_table_bytes(&fft->plans[pass], shape->single);
  }
  if (!status && fft->unjoined.length) {
    status = radices_fill(call, &fft->unjoined, shape->single, memory);
    memory = (char *)memory + radices_table_bytes(&fft->unjoined, shape->single);
  }
  if (status || !joined(shape, fft)) return status;
  fft->joins = memory;
  return cuda_check(call,
                    fft_pass_fill_joins(&fft->plans[0], shape->single, fft->plans[1].length, memory,
                                        call->stream),
                    "filling the FFT's tables");
}

int64_t pruned_scratch_bytes(const spectrum_shape *shape, const pruned_fft *fft, int64_t vectors) {
  int64_t values = joined(shape, fft) ? shape->cells[0]
                   : shape->dim > 1   ? shape->modes[0] * outer_lines(shape, 0)
                                      : 0;
  return vectors * values * stage_complex_bytes(shape->single);
}

static int round_to_warps(int threads) { return (threads + 31) / 32 * 32; }

// A block that reads along its lines is best at a warp or two, nearly full. One that reads across
// them wants rows of whole cache lines, unless each row must also read the joins' table.
static bool wants_more_lines(const fft_pass *pass) {
  int threads = pass->lines * (pass->plan.length / pass->plan.radices[0]);
  // A convolution is bound by its arithmetic, which needs full warps in every stage.
  if (pass->kernel) return pass->lines < 8 && threads < 192;
  if (pass->inner == 1)
    return pass->lines < 8 && threads < 96 && threads < 0.8 * round_to_warps(threads);
  return threads < 96 || pass->lines * stage_complex_bytes(pass->single) < (pass->joins ? 64 : 256);
}

// Few lines go to many blocks, and the widest rows are worth only part of the shared memory.
static int choose_lines(const cuda_device *device, fft_pass pass) {
  int64_t value_bytes = stage_complex_bytes(pass.single), total = pass.outer * pass.inner;
  pass.lines = pass.inner > 1 ? (int)(SECTOR_BYTES / value_bytes) : 1;
  for (int more = 2 * pass.lines; more <= 128 && wants_more_lines(&pass); more *= 2) {
    int room = device->shared_bytes / (more * value_bytes <= 128 ? 1 : 4) - 1024;
    if (total / more < device->multiprocessors * 3 / 4 ||
        more * fft_line_shared_bytes(&pass.plan, pass.single) > room)
      break;
    pass.lines = more;
  }
  return pass.lines;
}

// Enough for the first stage, in as few equal rounds as leave registers for the other blocks that
// fit, whose loads overlap this one's arithmetic. If the device has room, enough for the last
// stage.
static int choose_threads(const cuda_device *device, const fft_pass *pass) {
  const fft_line_plan *plan = &pass->plan;
  int64_t blocks = (pass->outer * pass->inner + pass->lines - 1) / pass->lines;
  int items = plan->length / plan->radices[plan->stages - 1] * pass->lines;
  if (blocks * items > 512L * device->multiprocessors)
    items = plan->length / plan->radices[0] * pass->lines;

  if (pass->kernel && pass->lines > 1)
    return round_to_warps(plan->length / plan->radices[0] * pass->lines / 2);

  int resident = pass->inner > 1 ? 3 : 2;
  int64_t block_bytes = pass->lines * fft_line_shared_bytes(plan, pass->single) + 1024;
  while (resident > 1 && (resident * block_bytes > device->shared_bytes ||
                          blocks <= (resident - 1L) * device->multiprocessors))
    resident--;
  int registers = fft_pass_registers(pass->single, plan->radices[0]);
  // A block's warps are dealt out to four schedulers, each with a quarter of the registers.
  int launchable = (int)smaller(16384 / registers / 32 * 32 * 4, FFT_MAX_THREADS);
  int most = (int)smaller(65536 / resident / registers / 32 * 32, launchable);
  // The later stages of so long a line have many more butterflies than its first.
  if (plan->length > LONE_CELLS) return most;
  int unit = pass->lines > 32 ? pass->lines : 32, rounds = (items + most - 1) / most;
  return ((items + rounds - 1) / rounds + unit - 1) / unit * unit;
}

// A search that one block can do alone is left to the first pass, which spares a small call a
// launch.
static bool searches_in_pass(const scale_search *search) {
  return search && search->vectors == 1 && search->parts == 1;
}

// For the pass that reads or writes the caller's modes.
static void take_scales(const stage_arguments *arguments, fft_pass *pass) {
  pass->scales = arguments->scales;
  if (searches_in_pass(arguments->search)) pass->search = *arguments->search;
}

// Axis a takes the array from stop a to stop a + 1, or back.
static void aim_at_axis(const spectrum_shape *shape, int axis, bool analysing,
                        const stage_arguments *arguments, fft_pass *pass) {
  void *stops[4] = {arguments->grid, arguments->scratch, arguments->grid};
  stops[shape->dim] = arguments->values;
  uint32_t inner = pass->inner = (uint32_t)inner_lines(shape, axis);
  pass->outer = arguments->vectors * outer_lines(shape, axis);
  fft_line_array cells = {stops[axis], shape->cells[axis] * inner, .inner = 1, .step = inner};
  fft_line_array modes = {stops[axis + 1], shape->modes[axis] * inner, .inner = 1, .step = inner,
                          .cell_step = 1};
  pass->input = analysing ? cells : modes;
  pass->output = analysing ? modes : cells;
  if (axis == shape->dim - 1) take_scales(arguments, pass);
}

// The first pass transforms the matrix's columns. The second transforms its rows, and transposes.
static void aim_at_matrix(const spectrum_shape *shape, const pruned_fft *fft, bool second,
                          bool analysing, const stage_arguments *arguments, fft_pass *pass) {
  int64_t cells = shape->cells[0];
  int32_t lines = fft->plans[!second].length;
  pass->inner = lines;
  pass->outer = arguments->vectors;
  pass->joins = second ? NULL : fft->joins;
  fft_line_array end = {arguments->grid, cells, .inner = 1, .step = lines};
  if (second == analysing)
    end = (fft_line_array){arguments->values, shape->modes[0], .step = 1, .cell_inner = 1,
                           .cell_step = lines};
  if (second == analysing) take_scales(arguments, pass);
  void *middle = analysing ? arguments->grid : arguments->scratch;
  pass->input =
      second ? (fft_line_array){middle, cells, .inner = pass->plan.length, .step = 1} : end;
  pass->output = second ? end : (fft_line_array){middle, cells, .inner = 1, .step = lines};
}

// What one call's passes share.
typedef struct running {
  const backend_call *call;
  const spectrum_shape *shape;
  const pruned_fft *fft;
  void *const *deconvolution;
} running;

static fft_pass start_pass(running job, fft_line_plan plan, int axis,
                           const stage_arguments *arguments) {
  return (fft_pass){.plan = plan,
                    .single = job.shape->single,
                    .cells = (int32_t)job.shape->cells[axis],
                    .modes = (int32_t)job.shape->modes[axis],
                    .fft_order = arguments->fft_order,
                    .sign = arguments->sign,
                    .deconvolution = job.deconvolution[axis],
                    .shared_limit = ((const cuda_device *)job.call->device)->shared_bytes};
}

static fft_pass pass_along(running job, int axis, bool analysing,
                           const stage_arguments *arguments) {
  fft_line_plan plan = joined(job.shape, job.fft) ? job.fft->unjoined : job.fft->plans[axis];
  fft_pass pass = start_pass(job, plan, axis, arguments);
  aim_at_axis(job.shape, axis, analysing, arguments, &pass);
  return pass;
}

static int run_pass(const backend_call *call, fft_pass pass) {
  pass.lines = choose_lines(call->device, pass);
  pass.threads = choose_threads(call->device, &pass);
  return cuda_check(call, fft_pass_launch(&pass, cuda_queue_of(call)), "running the FFT");
}

// The passes along the axes from `first` up, or down to it.
static int run_axes(running job, int first, bool analysing, const stage_arguments *arguments) {
  int status = NUFFT_OK;
  for (int step = first; step < job.shape->dim && !status; step++) {
    int axis = analysing ? step : job.shape->dim - 1 + first - step;
    status = run_pass(job.call, pass_along(job, axis, analysing, arguments));
  }
  return status;
}

int pruned_run(const backend_call *call, const spectrum_shape *shape, const pruned_fft *fft,
               void *const deconvolution[3], bool analysing, const stage_arguments *arguments) {
  running job = {call, shape, fft, deconvolution};
  if (arguments->search && !searches_in_pass(arguments->search)) {
    int status = cuda_check(call, scaling_launch(arguments->search, cuda_queue_of(call)),
                            "scaling the values");
    if (status) return status;
  }
  if (!pruned_joins(call->device, shape, arguments->vectors))
    return run_axes(job, 0, analysing, arguments);
  int status = NUFFT_OK;
  for (int number = 0; number < 2 && !status; number++) {
    fft_pass pass = start_pass(job, fft->plans[number], 0, arguments);
    aim_at_matrix(shape, fft, number == 1, analysing, arguments, &pass);
    status = run_pass(call, pass);
  }
  return status;
}

int pruned_convolve(const backend_call *call, const spectrum_shape *shape, const pruned_fft *fft,
                    void *const deconvolution[3], const void *input, const void *kernel,
                    const stage_arguments *arguments) {
  running job = {call, shape, fft, deconvolution};
  stage_arguments out = *arguments, back = *arguments;
  out.values = (void *)input;
  back.sign = -out.sign;
  fft_pass middle = pass_along(job, 0, false, &out);
  middle.output = pass_along(job, 0, true, &back).output;
  middle.kernel = kernel;
  middle.kernel_rows = (uint32_t)outer_lines(shape, 0);
  int status = run_axes(job, 1, false, &out);
  if (!status) status = run_pass(call, middle);
  return status ? status : run_axes(job, 1, true, &back);
}
