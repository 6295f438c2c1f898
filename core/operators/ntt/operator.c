// The NTT in the engine. Its twiddles are cached; a state adds the alarm for unreduced input.
#include "core/operators/grid/batch.h"
#include "core/operators/ntt/job.h"
#include "core/operators/ntt/job_modular.h"
#include "core/operators/ntt/stages.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct table {
  void *twiddles;
  int64_t bytes;
} table;

typedef struct table_recipe {
  const ntt_shape *shape;
  uint64_t root; // 0 for the default
  bool inverse;
} table_recipe;

typedef struct ntt_state {
  ntt_shape shape;
  cache_entry *table;
} ntt_state;

// x R, which Montgomery's product takes as x.
static uint64_t lift(const ntt_shape *shape, uint64_t x) {
  return (uint64_t)(((unsigned __int128)x << 8 * element_bytes(shape->element)) %
                    shape->field.modulus);
}

// Twiddle k is the root to the power reverse(k), so the factor of the top bit is the root itself.
static ntt_factors find_factors(const table_recipe *recipe) {
  const ntt_shape *shape = recipe->shape;
  uint64_t modulus = shape->field.modulus, root = recipe->root;
  if (!root)
    root = modular_power(modular_generator(modulus), (modulus - 1) >> shape->bits, modulus);
  if (recipe->inverse) root = modular_power(root, modulus - 2, modulus);
  ntt_factors factors = {.one = lift(shape, 1)};
  for (int bit = shape->bits - 2; bit >= 0; bit--, root = modular_product(root, root, modulus))
    factors.of_bit[bit] = lift(shape, root);
  return factors;
}

static void destroy_table(const backend_call *call, void *value) {
  table *table = value;
  call->engine->backend->ntt->release(call, table->twiddles, table->bytes);
  free(table);
}

static int create_table(const backend_call *call, const void *given, void **value, int64_t *bytes) {
  const table_recipe *recipe = given;
  const backend *backend = call->engine->backend;
  table *table = malloc(sizeof *table);
  if (!table) return error_no_host_memory(call->error);
  int64_t count = (((int64_t)1 << recipe->shape->bits) + 1) / 2;
  *bytes = table->bytes = count * element_bytes(recipe->shape->element);
  ntt_factors factors = find_factors(recipe);
  int status = call->allocate(call, table->bytes, &table->twiddles);
  if (!status) status = backend->ntt->fill(call, recipe->shape, &factors, table->twiddles, count);
  // Other streams will read it.
  if (!status) status = backend->stream_wait(call);
  if (status)
    destroy_table(call, table);
  else
    *value = table;
  return status;
}

static int find_table(const backend_call *call, const job *job, ntt_state *state) {
  ntt_shape *shape = &state->shape;
  table_recipe recipe = {shape, (uint64_t)job->values[NTT_JOB_ROOT].integer,
                         job->values[GRID_JOB_INVERSE].integer};
  cache_key key = {.integers = {JOB_OPERATOR_NTT, shape->element, shape->bits,
                                (int64_t)shape->field.modulus, (int64_t)recipe.root,
                                recipe.inverse}};
  cache_maker maker = {create_table, destroy_table, &recipe};
  int status = cache_acquire(call->engine->cache, call, &key, &maker, &state->table);
  if (!status) shape->twiddles = ((const table *)state->table->value)->twiddles;
  return status;
}

static ntt_shape describe(const job *job) {
  uint64_t modulus = ntt_job_modulus(job);
  bool inverse = job->values[GRID_JOB_INVERSE].integer;
  bool bit_reversed = job->values[NTT_JOB_BIT_REVERSED].integer;
  return (ntt_shape){.element = grid_job_type(job),
                     .bits = grid_job_bits(job),
                     .field = {modulus, modular_reciprocal(modulus)},
                     .input_reversed = inverse && bit_reversed,
                     .output_reversed = inverse || !bit_reversed,
                     .in_place = job->in_place,
                     .divides = inverse};
}

static int check_values(const backend_call *call, void *opened) {
  const ntt_shape *shape = &((const ntt_state *)opened)->shape;
  const backend *backend = call->engine->backend;
  uint64_t alarm = 0;
  int status = backend->copy(call, &alarm, shape->alarm, sizeof alarm);
  if (!status) status = backend->stream_wait(call);
  if (status || !alarm) return status;
  status = backend->clear(call, shape->alarm, sizeof alarm);
  return status ? status
                : error_refuse_entry(call->error, NUFFT_ERROR_ARGUMENT, "input", (int64_t)~alarm,
                                     (double)shape->field.modulus,
                                     "is unreduced: it must be below the modulus %" PRIu64,
                                     shape->field.modulus);
}

// The transform finds unreduced values as it goes, but in place it would have lost the input.
static int check_beforehand(const backend_call *call, const job *job, ntt_state *state) {
  if (!job->in_place || !job->arrays[0].data) return NUFFT_OK;
  grid_rows rows = batch_rows(job, job->values[GRID_JOB_BATCH].integer, 0, 1);
  int status = call->engine->backend->ntt->check(call, &state->shape, &rows);
  return status ? status : check_values(call, state);
}

static void unbind(const backend_call *call, void *opened) {
  ntt_state *state = opened;
  call->release(call, state->shape.alarm, sizeof *state->shape.alarm);
  if (state->table) cache_release(call->engine->cache, call, state->table);
  free(state);
}

static int bind(const backend_call *call, const job *job, void **result) {
  ntt_state *state = malloc(sizeof *state);
  if (!state) return error_no_host_memory(call->error);
  *state = (ntt_state){.shape = describe(job)};
  void *alarm = NULL;
  int status = call->allocate(call, sizeof *state->shape.alarm, &alarm);
  state->shape.alarm = alarm;
  if (!status) status = call->engine->backend->clear(call, alarm, sizeof *state->shape.alarm);
  if (!status) status = check_beforehand(call, job, state);
  if (!status) status = find_table(call, job, state);
  if (status)
    unbind(call, state);
  else
    *result = state;
  return status;
}

static int schedule(const backend_call *call, const void *state, const job *job,
                    operator_schedule *schedule) {
  const ntt_shape *shape = &((const ntt_state *)state)->shape;
  const ntt_stages *stages = call->engine->backend->ntt;
  *schedule = batch_schedule(call, job, element_bytes(shape->element) << shape->bits,
                             stages->scratch_bytes(call->device, shape, 1) > 0);
  schedule->workspace_bytes = stages->scratch_bytes(call->device, shape, schedule->slice);
  return NUFFT_OK;
}

static int step(const backend_call *call, const void *state, const job *job,
                const operator_schedule *schedule, void *workspace, int64_t step) {
  grid_rows rows = batch_rows(job, schedule->slice, step, 1);
  return call->engine->backend->ntt->run(call, &((const ntt_state *)state)->shape, &rows,
                                         workspace);
}

static void report(const nufft_core_engine *engine, const void *state, nufft_core_report *report) {
  const ntt_shape *shape = &((const ntt_state *)state)->shape;
  batch_report(engine->backend->ntt->method(engine->device, shape), report);
  report->grid[0] = (int64_t)1 << shape->bits;
}

const operator_row ntt_operator_row = {.bind = bind,
                                       .unbind = unbind,
                                       .schedule = schedule,
                                       .step = step,
                                       .check_values = check_values,
                                       .report = report};
