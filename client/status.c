// nufft_get_status, and the calls that list and cancel a daemon's clients.
#include "client/options.h"
#include "client/place.h"
#include "core/job/sized.h"

#include <stdio.h>

static int find_place(const nufft_opts *given, place *place, const char **chosen_by,
                      job_error *error) {
  nufft_opts opts;
  int code = options_read(given, &opts, error);
  return code ? code : place_for_host(&opts, place, chosen_by, error);
}

static int fetch_figures(const place *place, proto_figures *figures, job_error *error) {
  if (place->engine) {
    nufft_core_status engine;
    embedded_status(place->engine, &engine);
    *figures = proto_figures_of_engine(&engine);
    return NUFFT_OK;
  }
  proto_message message = {.kind = PROTO_STATUS};
  int code = remote_ask(place->session, &message, error);
  *figures = message.figures;
  return code;
}

int nufft_get_status(const nufft_opts *opts, nufft_status *status) {
  job_error *error = options_thread_error();
  place place = {0};
  const char *chosen_by = NULL;
  proto_figures figures;
  int code = find_place(opts, &place, &chosen_by, error);
  if (!code) code = fetch_figures(&place, &figures, error);
  if (code) return code;

#define COPY_FIGURE(type, name, ...) .name = figures.name,
  nufft_status full = {PROTO_FIGURES(COPY_FIGURE)};
  snprintf(full.server, sizeof full.server, "%s",
           place.session ? session_endpoint(place.session) : "embedded");
  snprintf(full.chosen_by, sizeof full.chosen_by, "%s", chosen_by);
  snprintf(full.version, sizeof full.version, "%s", figures.release);
  snprintf(full.device, sizeof full.device, "%s", figures.device);
  snprintf(full.description, sizeof full.description, "%s", figures.description);
  return job_write_sized(status, &full, sizeof full, "status", error);
}

int nufft_get_client(const nufft_opts *opts, int64_t after, nufft_client *client) {
  job_error *error = options_thread_error();
  place place = {0};
  const char *chosen_by = NULL;
  proto_message message = {.kind = PROTO_CLIENTS, .client = after};
  int code = find_place(opts, &place, &chosen_by, error);
  if (!code && place.session) code = remote_ask(place.session, &message, error);
  if (code) return code;
  if (message.has_entry && message.entry.number <= after)
    return job_fail(error, NUFFT_ERROR_PROTOCOL, "the server listed its clients out of order");

#define COPY_ENTRY(type, name) .name = message.entry.name,
  nufft_client full = {PROTO_CLIENT_FIGURES(COPY_ENTRY)};
  snprintf(full.user, sizeof full.user, "%s", message.entry.user);
  return job_write_sized(client, &full, sizeof full, "client", error);
}

int nufft_cancel_client(const nufft_opts *opts, int64_t number) {
  job_error *error = options_thread_error();
  place place = {0};
  const char *chosen_by = NULL;
  int code = find_place(opts, &place, &chosen_by, error);
  if (code) return code;
  if (!place.session)
    return job_fail(error, NUFFT_ERROR_ARGUMENT,
                    "calls would run in the embedded engine (%s), which has no clients", chosen_by);
  return remote_ask(place.session, &(proto_message){.kind = PROTO_EVICT, .client = number}, error);
}
