// FFTs of contiguous lines, out of place, by the engine's hidden copy of FFTW. Thread-safe, and a
// process may fork at any time.
#ifndef NUFFT_CORE_CPU_RUNTIME_FFTW_LINES_H
#define NUFFT_CORE_CPU_RUNTIME_FFTW_LINES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct line_fft {
  bool single, real;
  bool destroys_input; // a real inverse always may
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

// NULL on failure.
void *line_fft_plan(const line_fft *lines, bool inverse);

// Accepts a NULL plan.
void line_fft_destroy(const line_fft *lines, void *plan);

void line_fft_run(const line_fft *lines, void *plan, bool inverse, void *input, void *output);

#endif
