// The client-only build's stand-in for the files that need Linux. It reaches every
// daemon through ZeroMQ, and so shares no memory.
#include "client/lib/options.h"
#include "client/lib/remote/connection.h"

#include <errno.h>
#include <stdlib.h>

enum { ALIGNMENT = 4096 };

int local_socket_open(const char *endpoint, connection **opened) {
  (void)endpoint, (void)opened;
  return ENOENT;
}

int segment_create_ring(int64_t bytes, segment *ring, error_record *error) {
  (void)bytes, (void)ring;
  return error_raise(error, NUFFT_ERROR_MEMORY, "the client-only build shares no memory");
}

void segment_destroy(segment *segment) { (void)segment; }

bool segment_find(const job_array *array, segment *found) {
  (void)array, (void)found;
  return false;
}

void segment_limit_threads(int64_t threads) { (void)threads; }

void segment_copy(void *to, const void *from, int64_t bytes) {
  if (bytes > 0) memcpy(to, from, (size_t)bytes);
}

void *nufft_alloc(size_t bytes) {
  void *data = NULL;
  if (posix_memalign(&data, ALIGNMENT, bytes ? bytes : 1) == 0) return memset(data, 0, bytes);
  error_no_host_memory(options_thread_error());
  return NULL;
}

int nufft_free(void *data) {
  free(data);
  return NUFFT_OK;
}
