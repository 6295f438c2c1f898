#include "core/cpu/runtime/fftw_lines.h"

#include "core/base/fork_lock.h"

#include <fftw3.h>

// FFTW's planner is not thread-safe, and a fork must not copy it half way through a plan.
FORK_LOCK(planner)

// FFTW's function of this name, in the lines' precision.
#define CALL(name, ...) (lines->single ? fftwf_##name(__VA_ARGS__) : fftw_##name(__VA_ARGS__))
#define PLAN(kind, ...)                                                                            \
  (lines->single                                                                                   \
       ? (void *)fftwf_plan_guru64_##kind(1, &line, 1, &stack, input, output, __VA_ARGS__)         \
       : (void *)fftw_plan_guru64_##kind(1, &line, 1, &stack, input, output, __VA_ARGS__))

void *line_fft_plan(const line_fft *lines, bool inverse) {
  // An estimating planner reads only the arrays' alignment, and that they differ.
  _Alignas(64) char arrays[2][64];
  void *input = arrays[0], *output = arrays[1], *plan = NULL;
  int64_t modes = lines->real ? lines->length / 2 + 1 : lines->length;
  fftw_iodim64 line = {lines->length, 1, 1};
  fftw_iodim64 stack = {lines->count, inverse ? modes : lines->length,
                        inverse ? lines->length : modes};
  unsigned flags = FFTW_ESTIMATE | (lines->destroys_input ? FFTW_DESTROY_INPUT : 0);
  lock_planner();
  if (!lines->real)
    plan = PLAN(dft, inverse ? FFTW_BACKWARD : FFTW_FORWARD, flags);
  else
    plan = inverse ? PLAN(dft_c2r, flags) : PLAN(dft_r2c, flags);
  unlock_planner();
  return plan;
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
