#include "core/job/element.h"

const char *const job_element_names[JOB_ELEMENT_COUNT + 1] = {
    [JOB_FLOAT32] = "float32",       [JOB_FLOAT64] = "float64",       [JOB_COMPLEX64] = "complex64",
    [JOB_COMPLEX128] = "complex128", [JOB_FLOAT16] = "float16",       [JOB_BFLOAT16] = "bfloat16",
    [JOB_COMPLEX32] = "complex32",   [JOB_BCOMPLEX32] = "bcomplex32", [JOB_UINT32] = "uint32",
    [JOB_UINT64] = "uint64",
};

static const int64_t element_bytes[JOB_ELEMENT_COUNT] = {
    [JOB_FLOAT32] = 4, [JOB_FLOAT64] = 8,  [JOB_COMPLEX64] = 8, [JOB_COMPLEX128] = 16,
    [JOB_FLOAT16] = 2, [JOB_BFLOAT16] = 2, [JOB_COMPLEX32] = 4, [JOB_BCOMPLEX32] = 4,
    [JOB_UINT32] = 4,  [JOB_UINT64] = 8,
};

const char *job_element_name(job_element element) { return job_element_names[element]; }

int64_t job_element_bytes(job_element element) { return element_bytes[element]; }

static const struct {
  job_element part, pair;
} pairs[] = {{JOB_FLOAT32, JOB_COMPLEX64},
             {JOB_FLOAT64, JOB_COMPLEX128},
             {JOB_FLOAT16, JOB_COMPLEX32},
             {JOB_BFLOAT16, JOB_BCOMPLEX32}};
enum { PAIR_COUNT = sizeof pairs / sizeof *pairs };

job_element job_element_part(job_element element) {
  for (int i = 0; i < PAIR_COUNT; i++)
    if (pairs[i].pair == element) return pairs[i].part;
  return element;
}

job_element job_element_pair(job_element part) {
  for (int i = 0; i < PAIR_COUNT; i++)
    if (pairs[i].part == part) return pairs[i].pair;
  return part;
}
