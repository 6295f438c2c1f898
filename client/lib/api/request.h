// Submitted calls. A few threads of the library each run one as a blocking call, in the order of
// submission. Knows no operator, and any thread may submit.
#ifndef NUFFT_CLIENT_LIB_API_REQUEST_H
#define NUFFT_CLIENT_LIB_API_REQUEST_H

#include "client/lib/api/executor.h"

// executor_run, or if opts->request is set, the same in the background. `bound` is the executor of
// the job's handle, or NULL if it has none. Only an apply job runs there. `*opts->request` is
// written only if a request is made.
int request_run(executor *bound, job *job, const nufft_opts *opts, error_record *error);

// Waits until no request uses the executor, so that it can be released.
void request_await_executor(const executor *bound);

#endif
