// The part of XLA's binary interface for custom calls that xla.c uses, so that the build needs no
// JAX. tests/python/xla_abi.c checks it against the header of the JAX that is installed.
//
// XLA asks a handler which version it was written for, and refuses one that it cannot serve. What
// is here is the same in every version from 0.1 to XLA_MINOR.
#ifndef NUFFT_PYTHON_XLA_ABI_H
#define NUFFT_PYTHON_XLA_ABI_H

#include <stddef.h>
#include <stdint.h>

enum { XLA_MAJOR = 0, XLA_MINOR = 3 };
enum { XLA_ASKS_FOR_METADATA = 1, XLA_ARRAY_ATTRIBUTE = 1 };
enum { XLA_INT64 = 5, XLA_INTERNAL = 13 };

// What most of the structs start with.
typedef struct xla_head {
  size_t size;
  void *extension;
} xla_head;

typedef struct xla_version {
  xla_head head;
  int major, minor;
} xla_version;

typedef struct xla_metadata {
  size_t size;
  xla_version version;
  uint32_t traits;
} xla_metadata;

// As a frame's extension, it asks for the metadata in place of a call.
typedef struct xla_question {
  size_t size;
  int kind;
  void *next;
  xla_metadata *metadata;
} xla_question;

typedef struct xla_failure {
  xla_head head;
  const char *message;
  int code;
} xla_failure;

typedef struct xla_stream_query {
  xla_head head;
  void *context, *stream;
} xla_stream_query;

typedef struct xla_device_query {
  xla_head head;
  void *context;
  int32_t ordinal;
} xla_device_query;

// Each function returns an error, or NULL.
typedef struct xla_functions {
  xla_head head;
  xla_version version;
  const void *internal;
  void *(*make_error)(xla_failure *);
  void *unused[3];
  void *(*get_stream)(xla_stream_query *);
  void *also_unused[12];
  void *(*get_device)(xla_device_query *);
} xla_functions;

typedef struct xla_buffer {
  xla_head head;
  int type;
  void *data;
} xla_buffer;

typedef struct xla_buffers {
  xla_head head;
  int64_t count;
  int *kinds;
  xla_buffer **items;
} xla_buffers;

typedef struct xla_array {
  int type;
  size_t count;
  void *data;
} xla_array;

typedef struct xla_attributes {
  xla_head head;
  int64_t count;
  int *kinds;
  void *names;
  void **items;
} xla_attributes;

typedef struct xla_frame {
  xla_head head;
  const xla_functions *functions;
  void *context;
  int stage;
  xla_buffers inputs, outputs;
  xla_attributes attributes;
} xla_frame;

#endif
