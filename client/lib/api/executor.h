// Decides where a job runs, brings its arrays there, and runs it. Knows no operator.
// An executor belongs to one call at a time.
#ifndef NUFFT_CLIENT_LIB_API_EXECUTOR_H
#define NUFFT_CLIENT_LIB_API_EXECUTOR_H

#include "client/lib/embedded/embedded.h"
#include "client/lib/remote/remote.h"

// An engine or a daemon, and the state that a bind job left there. Zeroed, it is neither yet.
typedef struct executor {
  embedded *engine;
  nufft_state *state;
  void *stream; // the caller's, once it may hold work that uses the state
  session *session;
  remote_handle handle;
} executor;

// The executor for host arrays. `chosen_by` names the setting that decided.
int executor_for_host(const nufft_opts *opts, executor *executor, const char **chosen_by,
                      error_record *error);

// Runs a job that has passed job_check and job_check_data. A bind or run job chooses the executor
// from its arrays; an apply job goes to that of its bind job. The only warning is the `judge`'s.
int executor_run(executor *executor, job *job, const nufft_opts *opts, error_record *error);

// Frees the state, if there is one.
void executor_release(executor *executor);

#endif
