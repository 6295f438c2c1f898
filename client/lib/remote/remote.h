// Requests to a daemon. Each call borrows a connection, so threads run side by side. A call blocks
// for as long as the daemon answers pings, and fails once it has been silent for NUFFT_TIMEOUT.
#ifndef NUFFT_CLIENT_LIB_REMOTE_REMOTE_H
#define NUFFT_CLIENT_LIB_REMOTE_REMOTE_H

#include "client/lib/remote/session.h"

#include <nufft.h>

// A state that the daemon holds. Numbers start at 1.
typedef struct remote_handle {
  int64_t epoch, number;
} remote_handle;

// Runs a checked job on host arrays. A bind job sets `*handle`, and an apply job reads it. The
// job is sent again if the daemon was crowded, or has restarted.
int remote_run(session *session, const job *job, remote_handle *handle, const nufft_opts *opts,
               error_record *error);

// Waits for no answer, nor for a daemon that has gone.
void remote_release(session *session, remote_handle handle);

// Tells every local daemon to let go of a segment, likewise.
void remote_unshare(int64_t segment);

// Makes a request that is not a job, and replaces the message by its `done`.
int remote_ask(session *session, proto_message *message, error_record *error);

#endif
