// Segments as sealed memfds, with nufft_alloc and nufft_free.
#include "client/lib/remote/segment.h"

#include "client/lib/options.h"
#include "client/lib/process.h"
#include "client/lib/remote/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct allocation {
  struct allocation *next;
  segment segment;
  bool shared;
} allocation;

// Under the process lock.
static allocation *allocations;
static int64_t last_number;

// The pages are made here, so that they count as this process's and not as the daemon's. They are
// refused if they are more than the host has: a memfd would otherwise grow until something died.
static int create(int64_t bytes, segment *made, error_record *error) {
  int64_t page = sysconf(_SC_PAGESIZE), pages = bytes > 0 ? (bytes - 1) / page + 1 : 1;
  if (pages > sysconf(_SC_PHYS_PAGES))
    return error_raise(error, NUFFT_ERROR_MEMORY, "%s of shared memory is more than the host's %s",
                       format_bytes((double)bytes).text,
                       format_bytes((double)page * (double)sysconf(_SC_PHYS_PAGES)).text);
  bytes = pages * page;
  struct rlimit files; // past which ftruncate would raise SIGXFSZ
  if (getrlimit(RLIMIT_FSIZE, &files) == 0 && (rlim_t)bytes > files.rlim_cur)
    return error_raise(
        error, NUFFT_ERROR_MEMORY,
        "%s of shared memory is more than this process's limit on files (ulimit -f), %s",
        format_bytes((double)bytes).text, format_bytes((double)files.rlim_cur).text);
  int descriptor = memfd_create("nufft", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  void *data = MAP_FAILED;
  if (descriptor >= 0 && ftruncate(descriptor, bytes) == 0 &&
      fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
    data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
  if (data != MAP_FAILED) {
    *made = (segment){.data = data, .bytes = bytes, .descriptor = descriptor};
    return NUFFT_OK;
  }
  error_set(error, NUFFT_ERROR_MEMORY, "cannot make %s of shared memory: %s",
            format_bytes((double)bytes).text, strerror(errno));
  if (descriptor >= 0) close(descriptor);
  return NUFFT_ERROR_MEMORY;
}

int segment_create_ring(int64_t bytes, segment *ring, error_record *error) {
  int status = create(bytes, ring, error);
  if (!status) madvise(ring->data, ring->bytes, MADV_DONTFORK);
  return status;
}

void segment_destroy(segment *segment) {
  if (!segment->data) return;
  munmap(segment->data, segment->bytes);
  close(segment->descriptor);
  *segment = (struct segment){0};
}

void *nufft_alloc(size_t bytes) {
  error_record *error = options_thread_error();
  allocation *made = calloc(1, sizeof *made);
  int status = made ? create(bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX, &made->segment, error)
                    : error_no_host_memory(error);
  if (status) {
    free(made);
    return NULL;
  }
  process_lock();
  made->segment.number = ++last_number;
  made->next = allocations;
  allocations = made;
  process_unlock();
  return made->segment.data;
}

int nufft_free(void *data) {
  if (!data) return NUFFT_OK;
  process_lock();
  allocation **link = &allocations;
  while (*link && (*link)->segment.data != data) link = &(*link)->next;
  allocation *found = *link;
  if (found) *link = found->next;
  process_unlock();
  if (!found)
    return error_raise(options_thread_error(), NUFFT_ERROR_ARGUMENT,
                       "%p did not come from nufft_alloc, or has been freed", data);
  if (found->shared) remote_unshare(found->segment.number);
  segment_destroy(&found->segment);
  free(found);
  return NUFFT_OK;
}

static bool holds(const segment *segment, const job_array *array) {
  uintptr_t offset = (uintptr_t)array->data - (uintptr_t)segment->data;
  return array->bytes <= segment->bytes && offset <= (uintptr_t)(segment->bytes - array->bytes);
}

bool segment_find(const job_array *array, segment *found) {
  process_lock();
  allocation *entry = allocations;
  while (entry && !holds(&entry->segment, array)) entry = entry->next;
  if (entry) {
    entry->shared = true;
    *found = entry->segment;
  }
  process_unlock();
  return entry != NULL;
}
