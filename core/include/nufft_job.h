/* A job: any call of <nufft.h> or <nufft_core.h>, as an operator's name, named parameters and named
 * arrays. These are plain values that borrow what they point to, for the length of one call. */
#ifndef NUFFT_JOB_H
#define NUFFT_JOB_H

#include <stddef.h>
#include <stdint.h>

/* The type of an array's elements. */
typedef enum nufft_type {
  NUFFT_FLOAT64,
  NUFFT_FLOAT32,
  NUFFT_FLOAT16,
  NUFFT_BFLOAT16,
  NUFFT_UINT32,
  NUFFT_UINT64,
  NUFFT_COMPLEX128,
  NUFFT_COMPLEX64,
  NUFFT_COMPLEX32,  /* two float16 */
  NUFFT_BCOMPLEX32, /* two bfloat16 */
  NUFFT_INT64       /* no operator takes it; to a description, it stands for any other integer */
} nufft_type;

typedef enum nufft_verb {
  NUFFT_RUN,  /* a one-shot: bind and apply, keeping nothing */
  NUFFT_BIND, /* keep the operator's lasting arrays, such as a NUFFT's points */
  NUFFT_APPLY /* transform data with what a bind job kept */
} nufft_verb;

/* ---- Parameters ---- */

enum { NUFFT_INTEGER, NUFFT_UNSIGNED, NUFFT_REAL, NUFFT_TEXT, NUFFT_SIZES };

/* A value of any kind serves if it means the same: 2.0 for an integer, 64 for a list of one size,
 * or text such as "1e-6", "true" and "64,64". */
typedef struct nufft_parameter {
  const char *name;
  int kind;
  int count; /* of the sizes */
  union {
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    const char *text;
    const int64_t *sizes;
  } value;
} nufft_parameter;

static inline nufft_parameter nufft_integer(const char *name, int64_t value) {
  nufft_parameter parameter = {name, NUFFT_INTEGER, 0, {value}};
  return parameter;
}

static inline nufft_parameter nufft_unsigned(const char *name, uint64_t value) {
  nufft_parameter parameter = {name, NUFFT_UNSIGNED, 0, {0}};
  parameter.value.unsigned_integer = value;
  return parameter;
}

static inline nufft_parameter nufft_real(const char *name, double value) {
  nufft_parameter parameter = {name, NUFFT_REAL, 0, {0}};
  parameter.value.real = value;
  return parameter;
}

static inline nufft_parameter nufft_text(const char *name, const char *value) {
  nufft_parameter parameter = {name, NUFFT_TEXT, 0, {0}};
  parameter.value.text = value;
  return parameter;
}

static inline nufft_parameter nufft_sizes(const char *name, int count, const int64_t *sizes) {
  nufft_parameter parameter = {name, NUFFT_SIZES, count, {0}};
  parameter.value.sizes = sizes;
  return parameter;
}

/* ---- Arrays ---- */

enum {
  NUFFT_MAX_RANK = 32,
  NUFFT_MAX_ARRAYS = 16,
  /* As a rank: the array has whatever type and shape the parameters imply. Nothing checks that. */
  NUFFT_IMPLIED = -1
};

/* What a description says of an array. */
enum {
  NUFFT_ARRAY_OUTPUT = 1,
  NUFFT_ARRAY_EXACT = 2, /* coordinates or integers: a conversion must not change any value */
  NUFFT_ARRAY_HOST = 4   /* it is small, and the host reads it: keep it in host memory */
};

/* In the array's own elements, real or complex. 0 means that there are no gaps. */
typedef struct nufft_strides {
  int64_t batch;   /* from one transform to the next */
  int64_t element; /* from one grid point to the next */
} nufft_strides;

typedef struct nufft_array {
  const char *name;
  void *data;
  int type; /* a nufft_type */
  int rank;
  int64_t shape[NUFFT_MAX_RANK]; /* the last axis varies fastest */
  nufft_strides strides;         /* only for the operators on regular grids */
  uint64_t flags;                /* NUFFT_ARRAY_*; written by a description, and never read */
} nufft_array;

/* ---- Jobs ---- */

/* A parameter that is left out is inferred from the arrays, or has its default. */
typedef struct nufft_job {
  size_t size;      /* sizeof(nufft_job) */
  const char *name; /* the operator's, such as "nufft" or "fft"; NULL will do for NUFFT_APPLY */
  const nufft_parameter *parameters;
  const nufft_array *arrays;
  int parameter_count, array_count;
  int verb; /* a nufft_verb */
} nufft_job;

#endif
