// Decides where a job runs, brings its arrays there, and runs it. Knows no operator.
// A place belongs to one call at a time.
#ifndef NUFFT_CLIENT_PLACE_H
#define NUFFT_CLIENT_PLACE_H

#include "client/embedded.h"
#include "client/remote.h"

// An engine or a daemon, and the state that a bind job left there. Zeroed, it is nowhere yet.
typedef struct place {
  embedded *engine;
  nufft_state *state;
  void *stream; // the caller's, once it may hold work that uses the state
  session *session;
  remote_handle handle;
} place;

// The place for host arrays. `chosen_by` names the setting that decided.
int place_for_host(const nufft_opts *opts, place *place, const char **chosen_by, job_error *error);

// Runs a checked job. A bind or run job chooses the place from its arrays; an apply job goes to the
// place of its bind job. Never returns the tolerance warning.
int place_run(place *place, job *job, const nufft_opts *opts, job_error *error);

// Frees the state, if there is one, and zeroes the place.
void place_release(place *place);

#endif
