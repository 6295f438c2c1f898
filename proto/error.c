// How an error maps onto a `done`.
#include "proto/message.h"

#include <stdio.h>

void proto_describe_error(proto_message *done, const error_record *error) {
  done->status = error->code;
  done->has_cause = error->code != NUFFT_OK;
  if (!done->has_cause) return;
  done->cause = (proto_cause){.index = error->index, .limit = error->limit};
  snprintf(done->text, sizeof done->text, "%s", error->message);
  snprintf(done->cause.argument, sizeof done->cause.argument, "%s", error->argument);
  snprintf(done->cause.reason, sizeof done->cause.reason, "%s", error->message + error->reason);
}

int proto_read_error(const proto_message *done, error_record *error) {
  const proto_cause *cause = &done->cause;
  int status = (int)done->status;
  return done->has_cause ? error_refuse_entry(error, status, cause->argument, cause->index,
                                              cause->limit, "%s", cause->reason)
                         : error_raise(error, status, "%s", done->text);
}
