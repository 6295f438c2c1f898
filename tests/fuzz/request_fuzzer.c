// Takes any bytes as a header, the way that the daemon does.
#include "proto/message.h"

#include <stdlib.h>
#include <string.h>

static void require(bool holds) {
  if (!holds) abort();
}

static void require_printable(const char *text) {
  for (; *text; text++) require(*text >= ' ' && *text <= '~');
}

static void try_job(const proto_message *request) {
  job bound, made;
  error_record error = {0};
  // An apply request gets the state that its own fixed parameters would have bound.
  proto_message apply = *request;
  if (request->kind == PROTO_APPLY) {
    job_init(&bound, request->op, NUFFT_BIND);
    for (int i = 0; i < JOB_MAX_PARAMETERS; i++) {
      if (!request->values[i].given || job_parameter_at(request->op, i)->per_call) continue;
      bound.values[i] = request->values[i];
      apply.values[i].given = false;
    }
    if (is_error(job_check(&bound, &error))) return;
  }
  int status = proto_make_job(&apply, request->kind == PROTO_APPLY ? &bound : NULL, &made, &error);
  require_printable(error.message);
  if (is_error(status)) return;
  for (int i = 0; i < made.array_count; i++)
    require(made.arrays[i].bytes >= 0 && made.arrays[i].bytes <= JOB_MAX_ARRAY_BYTES);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  proto_message message, again;
  error_record error = {0};
  if (proto_decode(data, size, &message, &error)) {
    require(error.message[0]);
    require_printable(error.message);
    return 0;
  }
  if (message.op) try_job(&message);
  // What was understood is written the same way after a round trip.
  proto_header first, second;
  if (proto_encode(&message, &first, &error)) return 0;
  require(!proto_decode(first.data, first.bytes, &again, &error));
  require(!proto_encode(&again, &second, &error));
  require(first.bytes == second.bytes && memcmp(first.data, second.data, first.bytes) == 0);
  return 0;
}
