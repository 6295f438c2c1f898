// FFTs of contiguous lines, out of place, by the engine's hidden copy of FFTW. Thread-safe, and a
// process may fork at any time.
#ifndef NUFFT_CORE_CPU_RUNTIME_FFTW_LINES_H
#define NUFFT_CORE_CPU_RUNTIME_FFTW_LINES_H

#include "core/base/pool.h"
#include "core/engine/backend.h"

typedef struct line_fft {
  bool single, real;
  int64_t length, count;
} line_fft;

// Of one line's spectrum, or else of the line.
static inline int64_t line_fft_bytes(const line_fft *lines, bool spectrum) {
  int64_t reals = !lines->real ? 2 * lines->length
                  : spectrum   ? 2 * (lines->length / 2 + 1)
                               : lines->length;
  return reals * (lines->single ? 4 : 8);
}

// True if the memory is aligned as FFTW's vector code needs.
static inline bool line_fft_can_use(const void *memory) { return (uintptr_t)memory % 16 == 0; }

// What the plans of both directions and a buffer take for a length's large prime factor; else 0.
int64_t line_fft_prime_bytes(int64_t length, bool single);

int line_fft_plan(const backend_call *call, const line_fft *lines, bool inverse, void **plan);

// Accepts a NULL plan.
void line_fft_destroy(const line_fft *lines, void *plan);

// threads_run, for tasks that call line_fft_run. Fails if FFTW finds no memory for a buffer.
int line_fft_run_tasks(const backend_call *call, int workers, int64_t tasks, pool_task *task,
                       const void *context);

void line_fft_run(const line_fft *lines, void *plan, bool inverse, void *input, void *output);

#endif
