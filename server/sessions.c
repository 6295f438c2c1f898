#include "server/sessions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// However few its points, a handle holds host memory and a cached plan.
enum { LEAST_HANDLE_CHARGE = 64 << 10 };

static bool matches(const session *session, const wire_sender *sender, const char *token) {
  return *token && strcmp(session->founder.user, sender->user) == 0 &&
         strcmp(session->token, token) == 0;
}

static session *find_or_add(service *service, user *user, const wire_sender *sender,
                            const char *token) {
  session *found;
  TAILQ_FOREACH (found, &service->sessions, link)
    if (matches(found, sender, token)) return found;
  found = malloc(sizeof *found);
  if (!found) return NULL;
  *found = (session){.number = ++service->last_session, .founder = *sender, .user = user};
  snprintf(found->token, sizeof found->token, "%s", token);
  TAILQ_INSERT_TAIL(&service->sessions, found, link);
  return found;
}

int session_join(service *service, user *user, const wire_sender *sender, const char *token,
                 session **joined, error_record *error) {
  if (*joined && (!*token || matches(*joined, sender, token))) return NUFFT_OK;
  if (*joined && *(*joined)->token)
    return error_raise(error, NUFFT_ERROR_PROTOCOL,
                       "session differs from the one that this connection used before");
  session *session = find_or_add(service, user, sender, token);
  if (!session) return error_no_host_memory(error);
  session->connections++;
  session_leave(service, *joined);
  *joined = session;
  return NUFFT_OK;
}

void session_leave(service *service, session *session) {
  if (!session || --session->connections > 0) return;
  TAILQ_REMOVE(&service->sessions, session, link);
  shelf_clear(&session->handles);
  shelf_clear(&session->segments);
  free(session);
}

static lane dispose(work *work) {
  nufft_state_destroy(((handle *)work->owner)->state, NULL);
  return LANE_NONE;
}

int handle_create(service *service, user *user, const job *job, handle **made,
                  error_record *error) {
  int64_t bytes = proto_job_bytes(job);
  holding pattern = {.disposal.step = dispose,
                     .service = service,
                     .user = user,
                     .quota = QUOTA_POINTS,
                     .charge = bytes > LEAST_HANDLE_CHARGE ? bytes : LEAST_HANDLE_CHARGE,
                     .number = ++service->last_handle};
  int status = holding_create(&pattern, sizeof **made, (void **)made, error);
  if (!status) (*made)->job = *job;
  return status;
}

int handle_acquire(const service *service, const session *session, const proto_message *request,
                   handle **found, error_record *error) {
  if (request->epoch != service->epoch)
    return error_raise(error, NUFFT_ERROR_LOST,
                       "the server has restarted and lost handle %lld; set the plan's points again",
                       (long long)request->handle);
  holding *held = shelf_find(&session->handles, request->handle);
  if (!held)
    return error_raise(
        error, NUFFT_ERROR_LOST,
        "this session has no handle %lld: it was released, the connection was lost, its "
        "lease ran out or the client was cancelled; set the plan's points again",
        (long long)request->handle);
  held->holders++;
  *found = (handle *)held;
  return NUFFT_OK;
}

int handle_charge(session *session, handle *handle, const job *job, error_record *error) {
  int64_t bytes = proto_job_bytes(&handle->job) + nufft_state_kept_bytes(handle->state, job);
  return shelf_raise_charge(&session->handles, &handle->holding, bytes, error);
}
