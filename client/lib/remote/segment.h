// Memory that can be shared with a daemon on the same host: a connection's ring, or an array from
// nufft_alloc. Any thread may call these.
#ifndef NUFFT_CLIENT_LIB_REMOTE_SEGMENT_H
#define NUFFT_CLIENT_LIB_REMOTE_SEGMENT_H

#include "core/job/job.h"

typedef struct segment {
  int64_t number; // 0 for a ring; never reused otherwise
  char *data;     // NULL if it is empty
  int64_t bytes;
  int descriptor;
} segment;

// A child of fork does not inherit a ring's memory.
int segment_create_ring(int64_t bytes, segment *ring, error_record *error);

// Leaves it empty, and accepts one that is.
void segment_destroy(segment *segment);

// Finds the block from nufft_alloc that holds the whole array, and notes that a daemon may have it.
bool segment_find(const job_array *array, segment *found);

// memcpy, on several threads if there is enough of it. `bytes` is positive.
void segment_copy(void *to, const void *from, int64_t bytes);

// Caps the threads of this thread's later copies. 0 lifts the cap.
void segment_limit_threads(int64_t threads);

#endif
