// The types that an array's elements can have.
#ifndef NUFFT_JOB_ELEMENT_H
#define NUFFT_JOB_ELEMENT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum job_element {
  JOB_FLOAT32,
  JOB_FLOAT64,
  JOB_COMPLEX64,
  JOB_COMPLEX128,
  JOB_FLOAT16,
  JOB_BFLOAT16,
  JOB_COMPLEX32,  // two float16
  JOB_BCOMPLEX32, // two bfloat16
  JOB_UINT32,
  JOB_UINT64,
  JOB_ELEMENT_COUNT
} job_element;

// NumPy's names, where it has them. Ends with NULL.
extern const char *const job_element_names[JOB_ELEMENT_COUNT + 1];

const char *job_element_name(job_element element);
int64_t job_element_bytes(job_element element);

// The type of each half of a complex element, and else the element itself.
job_element job_element_part(job_element element);

// The complex element whose halves are of this floating-point type.
job_element job_element_pair(job_element part);

#ifdef __cplusplus
}
#endif
#endif
