#include "core/job/sized.h"

#include <string.h>

// No struct will grow past this, so a larger size was never set.
enum { LARGEST_SIZE = 4096 };

static int copy_fields(void *to, const void *from, const size_t *their_size, size_t our_size,
                       const char *name, job_error *error) {
  if (!their_size) return job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is NULL", name);
  size_t size = *their_size;
  if (size <= sizeof size || size > LARGEST_SIZE || size % sizeof size)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "%s.size is %zu, but must be the struct's sizeof, which is %zu", name, size,
                    our_size);
  memcpy((size_t *)to + 1, (const size_t *)from + 1,
         (size < our_size ? size : our_size) - sizeof size);
  return NUFFT_OK;
}

int job_read_sized(void *ours, size_t our_size, const void *theirs, const char *name,
                   job_error *error) {
  return copy_fields(ours, theirs, theirs, our_size, name, error);
}

int job_write_sized(void *theirs, const void *ours, size_t our_size, const char *name,
                    job_error *error) {
  return copy_fields(theirs, ours, theirs, our_size, name, error);
}
