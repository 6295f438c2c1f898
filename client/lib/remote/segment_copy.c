// Fills and empties a ring at close to the speed of the bus.
#include "client/lib/remote/segment.h"
#include "core/base/pool.h"

#include <sched.h>
#include <string.h>

// One core copies at a tenth of that speed, and more than this many add little.
enum { MAX_THREADS = 12, PIECE_BYTES = 128 << 10, LEAST_SHARED_BYTES = 1 << 20 };

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE_BYTES = 64 };

// Stores that bypass the cache do not first read the line that they replace.
// NOLINTBEGIN(portability-simd-intrinsics)
static void stream(char *to, const char *from, size_t bytes) {
  size_t done = -(uintptr_t)to % LINE_BYTES;
  if (done > bytes) done = bytes;
  memcpy(to, from, done);
  for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i))
    _mm_stream_si128((__m128i *)(to + done), _mm_loadu_si128((const __m128i *)(from + done)));
  _mm_sfence();
  memcpy(to + done, from + done, bytes - done);
}
// NOLINTEND(portability-simd-intrinsics)
#else
static void stream(char *to, const char *from, size_t bytes) { memcpy(to, from, bytes); }
#endif

typedef struct copy {
  char *to;
  const char *from;
  int64_t bytes;
} copy;

static void copy_piece(const void *context, int64_t piece, int worker) {
  (void)worker;
  const copy *whole = context;
  int64_t start = piece * PIECE_BYTES, left = whole->bytes - start;
  stream(whole->to + start, whole->from + start, left < PIECE_BYTES ? left : PIECE_BYTES);
}

// A quarter of the cores are left to the daemon.
static int count_threads(void) {
  cpu_set_t usable;
  if (sched_getaffinity(0, sizeof usable, &usable) != 0) return 1;
  int threads = CPU_COUNT(&usable) - CPU_COUNT(&usable) / 4;
  return threads < MAX_THREADS ? threads : MAX_THREADS;
}

void segment_limit_threads(int64_t threads) { pool_limit(threads); }

void segment_copy(void *to, const void *from, int64_t bytes) {
  if (bytes < LEAST_SHARED_BYTES)
    memcpy(to, from, bytes);
  else
    pool_run(count_threads(), (bytes + PIECE_BYTES - 1) / PIECE_BYTES, 1, copy_piece,
             &(copy){to, from, bytes}, NULL);
}
