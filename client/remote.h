// Requests to a daemon. Each call borrows a connection, so threads run side by side. A call blocks
// for as long as the daemon answers pings, and fails once it has been silent for NUFFT_TIMEOUT.
#ifndef NUFFT_CLIENT_REMOTE_H
#define NUFFT_CLIENT_REMOTE_H

#include "client/session.h"
#include "proto/message.h"

#include <nufft.h>

// A state that the daemon holds. Numbers start at 1.
typedef struct remote_handle {
  int64_t epoch, number;
} remote_handle;

// Runs a checked job on host arrays. A bind job sets `*handle`, and an apply job reads it.
int remote_run(session *session, const job *job, remote_handle *handle, const nufft_opts *opts,
               job_error *error);

// Waits for no answer: a daemon that cannot be told has lost the handle already.
void remote_release(session *session, remote_handle handle);

int remote_status(session *session, proto_figures *figures, job_error *error);

#endif
