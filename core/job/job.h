// A job describes one call: an operator, its parameters and its named arrays. The protocol, the
// transport and the scheduler handle jobs through this header alone, and so know no operator.
//
// A job is a plain value that borrows its arrays' data. To make one: job_init or job_init_apply,
// set parameters, job_check (which lists the arrays), then point each array at its data.
#ifndef NUFFT_JOB_JOB_H
#define NUFFT_JOB_JOB_H

#include "core/job/element.h"
#include "core/job/error.h"
#include "core/job/operators.h"

#include <stdint.h>

enum { JOB_MAX_PARAMETERS = 21, JOB_MAX_ARRAYS = 8, JOB_MAX_RANK = 5 };

// No array is larger, so sums of a few sizes cannot overflow.
#define JOB_MAX_ARRAY_BYTES ((int64_t)1 << 44)

typedef enum job_verb {
  JOB_RUN,   // a one-shot: bind and apply, keeping nothing
  JOB_BIND,  // keep the operator's lasting arrays (a NUFFT's points) as a state
  JOB_APPLY, // transform data with a state
} job_verb;

typedef enum job_location {
  JOB_ELSEWHERE, // host memory or another GPU's: the engine copies it if it must
  JOB_RESIDENT,  // memory of the device that runs the job
} job_location;

// In elements. Each of an array's shape[0] rows is a series of points, and each point is `width`
// adjacent elements. All are 0 for a dense array. Only a resident array may have others: libnufft
// packs the rest, so that no transport meets them.
typedef struct job_strides {
  int64_t row, point, width;
} job_strides;

// In C order: the last entry of `shape` varies fastest.
typedef struct job_array {
  const char *name;
  job_element element;
  int rank;
  int64_t shape[JOB_MAX_RANK];
  job_strides strides;
  int64_t bytes; // from the first element to the end of the last
  bool output;
  bool setting; // a small input that is read at once, when binding, wherever it is
  job_location location;
  void *data;
} job_array;

typedef enum job_kind {
  JOB_INTEGER,
  JOB_UNSIGNED, // up to 2^64 - 1, with its bits in `integer`
  JOB_REAL,
  JOB_FLAG,   // 0 or 1, in `integer`
  JOB_CHOICE, // an index into the parameter's `choices`, in `integer`
  JOB_SIZES,  // `count` entries of `sizes`
} job_kind;

typedef struct job_value {
  bool given;
  int count;
  union {
    int64_t integer;
    double real;
    int64_t sizes[JOB_MAX_RANK];
  };
} job_value;

typedef struct job_parameter {
  const char *name;
  job_kind kind;
  bool required;
  bool per_call;              // an apply job may set it; the others are fixed when binding
  int64_t fallback;           // the `integer` of a parameter that is not given
  const char *const *choices; // ends with NULL
} job_parameter;

#define JOB_OPERATOR_ID(NAME, name) JOB_OPERATOR_##NAME,
typedef enum job_operator_id { JOB_OPERATORS(JOB_OPERATOR_ID) JOB_OPERATOR_COUNT } job_operator_id;

typedef struct job job;

// The half of an operator's row that needs no device. core/operator.h has the other half.
typedef struct job_operator {
  job_operator_id id;
  const char *name;
  const job_parameter *parameters;
  int parameter_count;
  // Checks the parameters and adds the verb's arrays with job_add_array.
  int (*check)(job *job, job_error *error);
} job_operator;

#define JOB_DECLARE_OPERATOR(NAME, name) extern const job_operator name##_job_operator;
JOB_OPERATORS(JOB_DECLARE_OPERATOR)

struct job {
  const job_operator *op;
  job_verb verb;
  job_value values[JOB_MAX_PARAMETERS]; // in the order of op->parameters
  int array_count;
  job_array arrays[JOB_MAX_ARRAYS]; // inputs first
  bool in_place; // the output may start where the input does, and the operator allows for that
};

// NULL if there is none of that name.
const job_operator *job_operator_find(const char *name);

void job_init(job *job, const job_operator *op, job_verb verb);

// Starts an apply job with the parameters of the job that made its state.
void job_init_apply(job *job, const struct job *bound);

void job_set_integer(job *job, int parameter, int64_t value);
void job_set_real(job *job, int parameter, double value);

// Checks the parameters and lists the arrays anew, with no data. May return the tolerance warning.
int job_check(job *job, job_error *error);

// Refuses a checked job in which an array that is not empty has no data.
int job_check_data(const job *job, job_error *error);

// NULL if the checked job has no such array.
job_array *job_find_array(job *job, const char *name);

// Does nothing if the checked job has no such array.
void job_set_data(job *job, const char *name, const void *data);

// For operators: appends an array of the given name, element, rank, shape and direction.
int job_add_array(job *job, job_array array, job_error *error);

// Refuses an integer parameter outside these bounds, with `code` if it is above them.
int job_check_range(const job *job, int parameter, int64_t lowest, int64_t highest, int code,
                    job_error *error);

// Refuses a real parameter that is negative or not finite.
int job_check_magnitude(const job *job, int parameter, job_error *error);

// What the array would take without its strides.
int64_t job_dense_bytes(const job_array *array);

// Refuses a job whose last two arrays overlap, unless it is in place and they start together.
int job_check_overlap(const job *job, job_error *error);

// True if the arrays share a byte.
bool job_arrays_overlap(const job_array *a, const job_array *b);

#endif
