// The lines of the log that are about users. One that names a local user waits a little for the
// name, and refusals are rate-limited. Belongs to the socket thread, and never waits itself.
#ifndef NUFFT_SERVER_MONITORING_USER_LOG_H
#define NUFFT_SERVER_MONITORING_USER_LOG_H

#include "server/monitoring/log.h"

#include <stdbool.h>

// A user, or whatever else is known of where a connection came from.
typedef struct identity {
  bool is_uid;
  char text[72]; // the uid in decimal; else a key's name, or an address
} identity;

typedef struct identity_label {
  char text[160];
} identity_label;

// Such as "ada (uid 1000)", or "uid 1000" while the name is not known.
identity_label identity_format(const identity *who);

// Logs "WHO: SENTENCE", followed by the label of `other` unless that is NULL.
void user_log(int priority, const identity *who, const char *sentence, const identity *other);

// Logs a warning about a request or a connection that failed. Past a few lines at a time for one
// identity, they are only counted.
void user_log_refusal(const identity *who, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Writes the lines and the counts that are due or, with `all`, every one.
void user_log_flush(bool all);

#endif
