#include "core/base/sized.h"

#include <string.h>

// No struct will grow past this, so a larger size was never set.
enum { LARGEST_SIZE = 4096 };

static int copy_fields(void *to, const void *from, const size_t *their_size, size_t our_size,
                       const char *name, error_record *error) {
  if (!their_size) return error_refuse(error, NUFFT_ERROR_ARGUMENT, name, "is NULL");
  size_t size = *their_size;
  if (size <= sizeof size || size > LARGEST_SIZE || size % sizeof size)
    return error_raise(error, NUFFT_ERROR_ARGUMENT,
                       "%s.size is %zu, but must be the struct's sizeof, which is %zu", name, size,
                       our_size);
  memcpy((size_t *)to + 1, (const size_t *)from + 1,
         (size < our_size ? size : our_size) - sizeof size);
  return NUFFT_OK;
}

int sized_read(void *ours, size_t our_size, const void *theirs, const char *name,
               error_record *error) {
  return copy_fields(ours, theirs, theirs, our_size, name, error);
}

int sized_write(void *theirs, const void *ours, size_t our_size, const char *name,
                error_record *error) {
  return copy_fields(theirs, ours, theirs, our_size, name, error);
}

int sized_write_error(nufft_error *theirs, const error_record *error) {
  nufft_error parts = {.code = error->code,
                       .index = error->code ? error->index : ERROR_NO_INDEX,
                       .limit = error->code ? error->limit : ERROR_NO_LIMIT};
  memcpy(parts.argument, error->argument, sizeof parts.argument);
  memcpy(parts.reason, error->message + error->reason,
         sizeof error->message - (size_t)error->reason);
  return sized_write(theirs, &parts, sizeof parts, "error", &(error_record){0});
}
