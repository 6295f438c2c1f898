// The messages of docs/protocol.md, to and from bytes. Does no I/O and knows no operator.
// A message is a plain value that points into nothing, so there are no thread rules.
#ifndef NUFFT_PROTO_MESSAGE_H
#define NUFFT_PROTO_MESSAGE_H

#include "core/job/job.h"

#include <nufft_core.h>

enum {
  PROTO_VERSION = 1,
  PROTO_HEADER_BYTES = 4096,
  PROTO_CHUNK_BYTES = 1 << 20,
  // The credit that each side starts a job with, and never exceeds.
  PROTO_WINDOW_BYTES = 8 << 20,
  // ZeroMQ drops a peer that sends a larger frame. Up to here, a mistake still gets a reply.
  PROTO_FRAME_LIMIT = 8 << 20,
  PROTO_SESSION_DIGITS = 32,
  PROTO_NAME_BYTES = 32,
};

typedef enum proto_kind {
  PROTO_RUN = JOB_RUN,
  PROTO_BIND = JOB_BIND,
  PROTO_APPLY = JOB_APPLY,
  PROTO_RELEASE,
  PROTO_STATUS,
  PROTO_PING,
  PROTO_CANCEL,
  PROTO_CHUNK, // this and the next go both ways, and the rest come from the daemon
  PROTO_CREDIT,
  PROTO_PROGRESS,
  PROTO_DONE,
  PROTO_KIND_COUNT
} proto_kind;

// What the sender says an array is.
typedef struct proto_array {
  char name[PROTO_NAME_BYTES];
  job_element element;
  int rank;
  int64_t shape[JOB_MAX_RANK];
} proto_array;

typedef struct proto_figures {
  char release[32];
  nufft_core_status engine;
  int64_t clients, handles, jobs_active, jobs_done, jobs_failed;
  double uptime_seconds;
} proto_figures;

// proto/fields.c says which kinds carry which fields. The others are zero.
typedef struct proto_message {
  proto_kind kind;
  int64_t id;
  char session[PROTO_SESSION_DIGITS + 1];
  int64_t epoch, handle;

  const job_operator *op;
  job_value values[JOB_MAX_PARAMETERS]; // only those that are `given` travel
  int array_count;                      // a request's inputs, or a reply's outputs
  proto_array arrays[JOB_MAX_ARRAYS];

  char array[PROTO_NAME_BYTES];
  int64_t offset;
  int64_t bytes;
  double fraction;

  int64_t status;
  char text[JOB_MESSAGE_BYTES];
  double compute_seconds;
  bool has_figures;
  proto_figures figures;
} proto_message;

// A message's first frame.
typedef struct proto_header {
  size_t bytes;
  char data[PROTO_HEADER_BYTES];
} proto_header;

int proto_encode(const proto_message *message, proto_header *header, job_error *error);

// Takes any bytes, and allocates in proportion to their length. After an error, `id` is set if it
// could be read, and is otherwise 0. Decoded text is printable ASCII; other bytes become '?'.
int proto_decode(const void *data, size_t bytes, proto_message *message, job_error *error);

// ---- Jobs ----

// Sets the kind, the operator, the parameters and the inputs of a request from a checked job.
void proto_describe_job(proto_message *request, const job *job);

// Lists a checked job's inputs or outputs in the message.
void proto_describe_arrays(proto_message *message, const job *job, bool outputs);

// Makes and checks the job of a run, bind or apply request, and compares the declared arrays with
// its inputs. `bound` made an apply request's state. May return the tolerance warning.
int proto_make_job(const proto_message *request, const job *bound, job *job, job_error *error);

// ---- Chunks ----

// True if each of the job's inputs, or each of its outputs, fits one chunk.
bool proto_fits_one_message(const job *job, bool outputs);

// The length of the chunk that starts at `offset`.
int64_t proto_chunk_bytes(const job_array *array, int64_t offset);
proto_message proto_chunk_message(const job_array *array, int64_t offset);

// Finds the named input or output, and accepts only the very next chunk of it, given the bytes
// `moved` of each array so far. So an array whose count is full has had every byte written.
int proto_check_chunk(const job *job, bool output, const int64_t *moved, const char *name,
                      int64_t offset, int64_t bytes, int *index, job_error *error);

// Refuses more credit than has been spent.
int proto_add_credit(int64_t *credit, int64_t bytes, job_error *error);

#endif
