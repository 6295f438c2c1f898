#include "client/lib/embedded/pointer.h"

#include "client/lib/process.h"

#include <dlfcn.h>
#include <stdatomic.h>

// From the CUDA driver's binary interface.
enum { ATTRIBUTE_MEMORY_TYPE = 2, ATTRIBUTE_IS_MANAGED = 8, ATTRIBUTE_DEVICE_ORDINAL = 9 };
enum { MEMORY_TYPE_DEVICE = 2 };
typedef int get_attributes(unsigned count, int *attributes, void **values,
                           unsigned long long pointer);

static get_attributes *_Atomic driver;

static void search_for_driver(void) {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (library) driver = (get_attributes *)dlsym(library, "cuPointerGetAttributes");
}

#ifdef NUFFT_CLIENT_ONLY
// Only some systems' loaders count their loads. Beside a call over a network, a search is quick.
static get_attributes *find_driver(void) {
  if (!driver) search_for_driver();
  return driver;
}
#else
#include <link.h>

static int read_load_count(struct dl_phdr_info *info, size_t size, void *count) {
  (void)size;
  *(unsigned long long *)count = info->dlpi_adds;
  return 1;
}

static get_attributes *find_driver(void) {
  static _Atomic unsigned long long loads_searched;
  if (driver) return driver;
  // dlopen searches the disk even with RTLD_NOLOAD, so it runs only when the loader's count moves.
  // The lock keeps a fork from copying the loader's own lock while it is held.
  unsigned long long loads = 0;
  process_lock();
  dl_iterate_phdr(read_load_count, &loads);
  process_unlock();
  if (loads != loads_searched) {
    search_for_driver();
    loads_searched = loads;
  }
  return driver;
}
#endif

static int device_of(get_attributes *query, const void *pointer) {
  unsigned type = 0, managed = 0;
  int ordinal = 0;
  int attributes[] = {ATTRIBUTE_MEMORY_TYPE, ATTRIBUTE_IS_MANAGED, ATTRIBUTE_DEVICE_ORDINAL};
  void *values[] = {&type, &managed, &ordinal};
  // It fails if the driver is not initialised, and then there is no GPU memory.
  if (query(3, attributes, values, (uintptr_t)pointer) != 0) return POINTER_HOST;
  return type == MEMORY_TYPE_DEVICE || managed ? ordinal : POINTER_HOST;
}

void pointer_locate(const job *job, int devices[JOB_MAX_ARRAYS]) {
  get_attributes *query = find_driver();
  for (int i = 0; i < job->array_count; i++) {
    const job_array *array = &job->arrays[i];
    devices[i] = query && array->bytes > 0 ? device_of(query, array->data) : POINTER_HOST;
  }
}
