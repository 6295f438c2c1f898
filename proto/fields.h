// The keys of each kind of message, as constant tables that the encoder and the decoder share.
#ifndef NUFFT_PROTO_FIELDS_H
#define NUFFT_PROTO_FIELDS_H

#include "proto/message.h"

// int64_t, double, and an array of char.
typedef enum field_type { FIELD_INTEGER, FIELD_REAL, FIELD_TEXT } field_type;

typedef struct field {
  const char *key; // NULL ends a table
  field_type type;
  size_t offset, size;
  unsigned required, optional; // sets of kinds; an optional field that is zero is not sent
} field;

#define KIND(kind) (1U << PROTO_##kind)
#define JOB_KINDS (KIND(RUN) | KIND(BIND) | KIND(APPLY))
#define SESSION_KINDS (KIND(BIND) | KIND(APPLY) | KIND(RELEASE) | KIND(SHARE) | KIND(UNSHARE))

extern const field message_fields[];               // of proto_message
extern const field figure_fields[];                // of proto_figures, in a `done` message
extern const field entry_fields[];                 // of proto_client, in a `done` message
extern const field cause_fields[], place_fields[]; // of proto_place, in a job's request

// In the order of proto_kind; ends with NULL.
extern const char *const kind_names[];

#endif
