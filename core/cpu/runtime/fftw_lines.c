#include "core/cpu/runtime/fftw_lines.h"

#include "core/base/fork_lock.h"
#include "core/cpu/runtime/fftw_guard.h"
#include "core/cpu/runtime/threads.h"

#include <fftw3.h>
#include <stdlib.h>

// FFTW's planner is not thread-safe, and a fork must not copy it half way through a plan.
FORK_LOCK(planner)

// FFTW's function of this name, in the lines' precision.
#define CALL(name, ...) (lines->single ? fftwf_##name(__VA_ARGS__) : fftw_##name(__VA_ARGS__))
#define PLAN(kind, ...)                                                                            \
  (lines->single                                                                                   \
       ? (void *)fftwf_plan_guru64_##kind(1, &line, 1, &stack, input, output, __VA_ARGS__)         \
       : (void *)fftw_plan_guru64_##kind(1, &line, 1, &stack, input, output, __VA_ARGS__))

static int64_t largest_prime_factor(int64_t number) {
  for (int64_t factor = 2; factor * factor <= number;)
    if (number % factor)
      factor++;
    else
      number /= factor;
  return number;
}

// FFTW turns a large prime factor into a convolution of about twice its length.
int64_t line_fft_prime_bytes(int64_t length, bool single) {
  enum {
    VALUES_PER_POINT = 9,
    LARGEST_PLAIN_FACTOR = 64
  }; // the first is the most that was measured
  int64_t factor = largest_prime_factor(length);
  return factor > LARGEST_PLAIN_FACTOR ? VALUES_PER_POINT * factor * (single ? 8 : 16) : 0;
}

static int refuse_memory(const backend_call *call, size_t bytes) {
  return error_raise(call->error, NUFFT_ERROR_MEMORY, "the system refused %s of memory for FFTW",
                     format_bytes((double)bytes).text);
}

typedef struct planning {
  const line_fft *lines;
  bool inverse;
  void *plan;
} planning;

static void make_plan(void *context) {
  planning *work = context;
  const line_fft *lines = work->lines;
  bool inverse = work->inverse;
  // An estimating planner reads only the arrays' alignment, and that they differ.
  _Alignas(64) char arrays[2][64];
  void *input = arrays[0], *output = arrays[1];
  int64_t modes = lines->real ? lines->length / 2 + 1 : lines->length;
  fftw_iodim64 line = {lines->length, 1, 1};
  fftw_iodim64 stack = {lines->count, inverse ? modes : lines->length,
                        inverse ? lines->length : modes};
  if (!lines->real)
    work->plan = PLAN(dft, inverse ? FFTW_BACKWARD : FFTW_FORWARD, FFTW_ESTIMATE);
  else
    work->plan = inverse ? PLAN(dft_c2r, FFTW_ESTIMATE) : PLAN(dft_r2c, FFTW_ESTIMATE);
}

// A plan that fails half way loses what it has taken. So first see that there is room for the
// planner's own tables, a twiddle factor for each point, and a prime factor's convolution.
static size_t find_shortfall(const line_fft *lines) {
  enum { PLANNER_BYTES = 1 << 20 };
  size_t bytes = PLANNER_BYTES + line_fft_bytes(lines, true) +
                 line_fft_prime_bytes(lines->length, lines->single);
  void *volatile room = malloc(bytes);
  if (!room) return bytes;
  free(room);
  return 0;
}

int line_fft_plan(const backend_call *call, const line_fft *lines, bool inverse, void **plan) {
  planning work = {lines, inverse, NULL};
  lock_planner();
  size_t refused = find_shortfall(lines);
  if (!refused) refused = fftw_guard(true, make_plan, &work);
  unlock_planner();
  *plan = work.plan;
  if (refused) return refuse_memory(call, refused);
  return *plan ? NUFFT_OK
               : error_raise(call->error, NUFFT_ERROR_DEVICE, "FFTW cannot plan a length of %lld",
                             (long long)lines->length);
}

typedef struct guarded_task {
  pool_task *run;
  const void *context;
  _Atomic size_t *refused_bytes;
  int64_t task;
  int worker;
} guarded_task;

static void run_task(void *context) {
  const guarded_task *work = context;
  work->run(work->context, work->task, work->worker);
}

static void guard_task(const void *context, int64_t task, int worker) {
  guarded_task work = *(const guarded_task *)context;
  work.task = task;
  work.worker = worker;
  size_t refused = fftw_guard(false, run_task, &work);
  if (refused) *work.refused_bytes = refused;
}

int line_fft_run_tasks(const backend_call *call, int workers, int64_t tasks, pool_task *task,
                       const void *context) {
  _Atomic size_t refused = 0;
  threads_run(workers, tasks, guard_task,
              &(guarded_task){.run = task, .context = context, .refused_bytes = &refused});
  return refused ? refuse_memory(call, refused) : NUFFT_OK;
}

void line_fft_destroy(const line_fft *lines, void *plan) {
  lock_planner();
  CALL(destroy_plan, plan);
  unlock_planner();
}

void line_fft_run(const line_fft *lines, void *plan, bool inverse, void *input, void *output) {
  if (!lines->real)
    CALL(execute_dft, plan, input, output);
  else if (inverse)
    CALL(execute_dft_c2r, plan, input, output);
  else
    CALL(execute_dft_r2c, plan, input, output);
}
