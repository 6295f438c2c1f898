#include "core/operators/nufft/half_spectrum.h"

#include "core/base/integers.h"
#include "core/engine/context.h"
#include "core/operators/nufft/half_spectrum_mode.h"
#include "core/operators/nufft/spectrum_cache.h"

#include <stdlib.h>

// Rows of this many modes fill whole sectors of a GPU's memory.
enum { ROW_MODES = 4 };

typedef struct half_spectrum_tables {
  half_spectrum_work work; // the fields that no call changes
  void *memory;
  int64_t bytes;
} half_spectrum_tables;

// With each mode, its mirror.
void half_spectrum_keep_modes(spectrum_shape *shape) {
  for (int axis = 0; axis < shape->dim; axis++)
    shape->modes[axis] =
        smaller(round_up(shape->modes[axis] | 1, axis == 0 ? ROW_MODES : 1), shape->cells[axis]);
}

static void destroy_tables(const backend_call *call, void *value) {
  half_spectrum_tables *tables = value;
  // Holders let go as soon as they have enqueued their work.
  if (call->engine->backend->device_wait) call->engine->backend->device_wait(call);
  call->release(call, tables->memory, tables->bytes);
  free(tables);
}

static int64_t table_bytes(const half_spectrum_work *work, int axis, int reals) {
  return backend_align((work->modes[axis] / 2 + 1) * stage_complex_bytes(work->single) / 2 * reals);
}

static int fill_tables(const backend_call *call, half_spectrum_tables *tables) {
  half_spectrum_work *work = &tables->work;
  int64_t offsets[3] = {0};
  tables->bytes = table_bytes(work, work->dim - 1, 2);
  for (int axis = 0; axis < 3 && axis < work->dim; axis++) {
    offsets[axis] = tables->bytes;
    tables->bytes += table_bytes(work, axis, 1);
    work->columns = (int32_t)larger(work->columns, work->modes[axis] / 2 + 1);
  }
  int status = call->allocate(call, tables->bytes, &tables->memory);
  if (status) return status;
  work->turns = tables->memory;
  for (int axis = 0; axis < 3; axis++)
    work->deconvolution[axis] = (char *)tables->memory + offsets[axis];
  status = call->engine->backend->nufft->half_spectrum(call, work);
  return status ? status : call->engine->backend->stream_wait(call);
}

static int create_tables(const backend_call *call, const void *recipe, void **value,
                         int64_t *bytes) {
  const planned *plan = recipe;
  half_spectrum_tables *tables = malloc(sizeof *tables);
  if (!tables) return error_no_host_memory(call->error);
  *tables = (half_spectrum_tables){.work = {.operation = HALF_SPECTRUM_TABULATE,
                                            .dim = plan->spectrum.dim,
                                            .single = plan->spectrum.single,
                                            .rows = plan->spectrum.dim,
                                            .transform = plan->outer.design->kernel.transform}};
  half_spectrum_work *work = &tables->work;
  for (int axis = 0; axis < 3; axis++) {
    work->modes[axis] = work->entries[axis] = (int32_t)plan->modes[axis];
    work->cells[axis] = (int32_t)stage_unpacked_cells(&plan->outer.shape, axis);
    work->kept[axis] = (int32_t)plan->spectrum.modes[axis];
  }
  work->entries[0] = work->modes[0] / 2 + 1;
  int status = fill_tables(call, tables);
  if (status) {
    destroy_tables(call, tables);
    return status;
  }
  *value = tables;
  *bytes = tables->bytes;
  return NUFFT_OK;
}

int half_spectrum_acquire(const backend_call *call, const planned *plan, cache_entry **tables) {
  cache_key key =
      spectrum_cache_key(SPECTRUM_HALF_TABLES, &plan->spectrum, plan->modes, plan->outer.design);
  cache_maker maker = {create_tables, destroy_tables, plan};
  return cache_acquire(call->engine->cache, call, &key, &maker, tables);
}

int half_spectrum_run(const backend_call *call, const cache_entry *tables, bool analysing,
                      void *packed, const stage_arguments *arguments) {
  half_spectrum_work work = ((const half_spectrum_tables *)tables->value)->work;
  work.operation = analysing ? HALF_SPECTRUM_ANALYSE : HALF_SPECTRUM_SYNTHESISE;
  work.fft_order = arguments->fft_order;
  work.sign = arguments->sign;
  work.packed = packed;
  work.values = arguments->values;
  work.scales = arguments->scales;
  const int32_t *sizes = analysing ? work.entries : work.kept;
  work.rows = arguments->vectors * sizes[1] * sizes[2];
  work.columns = sizes[0];
  return call->engine->backend->nufft->half_spectrum(call, &work);
}
