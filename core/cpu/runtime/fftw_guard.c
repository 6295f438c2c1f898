#include "core/cpu/runtime/fftw_guard.h"

#include <setjmp.h>
#include <stdlib.h>

// A transform has a buffer at each level of its plan, at most, and frees the newest first.
enum { MAX_BUFFERS = 16, ALIGNMENT = 64 };

typedef struct guard {
  jmp_buf exit;
  bool active, planning;
  size_t refused_bytes;
  int buffer_count;
  void *buffers[MAX_BUFFERS];
} guard;

static _Thread_local guard current;

size_t fftw_guard(bool planning, void (*work)(void *context), void *context) {
  current.active = true;
  current.planning = planning;
  current.refused_bytes = 0;
  current.buffer_count = 0;
  if (setjmp(current.exit) == 0)
    work(context);
  else
    while (current.buffer_count) free(current.buffers[--current.buffer_count]);
  current.active = false;
  return current.refused_bytes;
}

static void *allocate(size_t bytes) {
  guard *guard = &current;
  void *memory = NULL;
  if (posix_memalign(&memory, ALIGNMENT, bytes) != 0) {
    if (!guard->active) return NULL;
    guard->refused_bytes = bytes;
    longjmp(guard->exit, 1);
  }
  if (guard->active && !guard->planning && guard->buffer_count < MAX_BUFFERS)
    guard->buffers[guard->buffer_count++] = memory;
  return memory;
}

static void release(void *memory) {
  guard *guard = &current;
  for (int i = 0; i < guard->buffer_count; i++)
    if (guard->buffers[i] == memory) guard->buffers[i] = guard->buffers[--guard->buffer_count];
  free(memory);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names.
void *__wrap_fftw_kernel_malloc(size_t bytes) { return allocate(bytes); }
void *__wrap_fftwf_kernel_malloc(size_t bytes) { return allocate(bytes); }
void __wrap_fftw_kernel_free(void *memory) { release(memory); }
void __wrap_fftwf_kernel_free(void *memory) { release(memory); }
// NOLINTEND(bugprone-reserved-identifier)
