// The types that an array's elements can have.
#ifndef NUFFT_CORE_BASE_ELEMENT_H
#define NUFFT_CORE_BASE_ELEMENT_H

#include <nufft_job.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ELEMENT_TYPE_COUNT = NUFFT_INT64 + 1 };

// NumPy's names, where it has them. Ends with NULL.
extern const char *const element_names[ELEMENT_TYPE_COUNT + 1];

const char *element_name(nufft_type element);
int64_t element_bytes(nufft_type element);

// The type of each part of a complex element, and else the element itself.
nufft_type element_part(nufft_type element);

// The complex element whose parts are of this floating-point type.
nufft_type element_pair(nufft_type part);

static inline bool element_is_complex(nufft_type element) {
  return element_part(element) != element;
}

static inline bool element_is_integer(nufft_type element) {
  return element == NUFFT_UINT32 || element == NUFFT_UINT64 || element == NUFFT_INT64;
}

#ifdef __cplusplus
}
#endif
#endif
