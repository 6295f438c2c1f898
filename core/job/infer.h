// For an operator's `infer`: the caller's arrays, and how parameters follow from them. Inference
// only fills in what the caller left out. The arrays are compared with the checked job afterwards,
// so it need not check their shapes.
#ifndef NUFFT_CORE_JOB_INFER_H
#define NUFFT_CORE_JOB_INFER_H

#include "core/job/job.h"

typedef struct job_inference {
  const nufft_job *given;
  bool stated[JOB_MAX_PARAMETERS]; // by this call, or fixed by the bind job
  bool backwards;                  // the solver's input is the operator's output
  // The axes that stand in the outputs for their number of vectors.
  int stack_rank;
  int64_t stack[NUFFT_MAX_RANK];
} job_inference;

// NULL if the caller has no array of that name.
const nufft_array *infer_find(const job_inference *given, const char *name);

// NULL also if its type and shape are implied.
const nufft_array *infer_find_shaped(const job_inference *given, const char *name);

// These leave a stated parameter alone.
void infer_integer(job *job, const job_inference *given, int parameter, int64_t value);
void infer_sizes(job *job, const job_inference *given, int parameter, int count,
                 const int64_t *sizes);

// Refuses an array with fewer axes than `lowest`, or more than `highest`.
int infer_require_rank(const nufft_array *array, int lowest, int highest, error_record *error);

// Takes all but the array's last `vector_rank` axes as the stack, and their product as the
// parameter.
int infer_stack(job *job, job_inference *given, int parameter, const nufft_array *array,
                int vector_rank, error_record *error);

// True if the caller has floating-point arrays, and none is wider than single precision. An integer
// array counts as double, unless it is called `indices`, which may be NULL.
bool infer_is_single(const job_inference *given, const char *indices);

// The length of a real axis whose half spectrum has this many entries. As in irfft, it is even.
static inline int64_t infer_real_length(int64_t entries) {
  return entries > 1 && entries < JOB_MAX_ARRAY_BYTES ? 2 * entries - 2 : entries;
}

#endif
