#include "server/clients/sessions.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// However few its points, a handle holds host memory and a cached plan.
enum { LEAST_HANDLE_CHARGE = 64 << 10 };

int session_table_init(session_table *table, error_record *error) {
  *table = (session_table){0};
  TAILQ_INIT(&table->all);
  uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0)
    return error_raise(error, NUFFT_ERROR_MEMORY, "cannot start serving: %s", strerror(errno));
  // At most 2^52, for languages whose only number is a double.
  table->epoch = (int64_t)(random >> 12) + 1;
  return NUFFT_OK;
}

session *session_after(const session_table *table, int64_t number) {
  session *session;
  TAILQ_FOREACH (session, &table->all, link)
    if (session->number > number) break;
  return session;
}

static bool matches(const session *session, const credentials *credentials, const char *token) {
  return *token && strcmp(session->credentials.user, credentials->user) == 0 &&
         strcmp(session->token, token) == 0;
}

static session *find_or_add(session_table *table, user *user, const credentials *credentials,
                            const char *token) {
  session *found;
  TAILQ_FOREACH (found, &table->all, link)
    if (matches(found, credentials, token)) return found;
  found = malloc(sizeof *found);
  if (!found) return NULL;
  *found = (session){
      .table = table, .number = ++table->last_session, .credentials = *credentials, .user = user};
  snprintf(found->token, sizeof found->token, "%s", token);
  TAILQ_INSERT_TAIL(&table->all, found, link);
  return found;
}

int session_join(session_table *table, user *user, const credentials *credentials,
                 const char *token, session **joined, error_record *error) {
  if (*joined && (!*token || matches(*joined, credentials, token))) return NUFFT_OK;
  if (*joined && *(*joined)->token)
    return error_raise(error, NUFFT_ERROR_PROTOCOL,
                       "session differs from the one that this connection used before");
  session *session = find_or_add(table, user, credentials, token);
  if (!session) return error_no_host_memory(error);
  session->connections++;
  session_leave(*joined);
  *joined = session;
  return NUFFT_OK;
}

void session_leave(session *session) {
  if (!session || --session->connections > 0) return;
  TAILQ_REMOVE(&session->table->all, session, link);
  resource_table_clear(&session->handles);
  resource_table_clear(&session->segments);
  free(session);
}

static void destroy_handle(resource *resource) {
  nufft_state_destroy(((handle *)resource)->state, NULL);
}

int handle_create(session *session, const job *job, handle **made, error_record *error) {
  int64_t bytes = proto_job_bytes(job);
  resource pattern = {.destroy = destroy_handle,
                      .released = &session->table->released,
                      .user = session->user,
                      .quota = QUOTA_POINTS,
                      .charge = bytes > LEAST_HANDLE_CHARGE ? bytes : LEAST_HANDLE_CHARGE,
                      .number = ++session->table->last_handle};
  int status = resource_create(&pattern, sizeof **made, (void **)made, error);
  if (!status) (*made)->job = *job;
  return status;
}

int handle_acquire(const session *session, const proto_message *request, handle **found,
                   error_record *error) {
  if (request->epoch != session->table->epoch)
    return error_raise(error, NUFFT_ERROR_LOST,
                       "the server has restarted and lost handle %lld; set the plan's points again",
                       (long long)request->handle);
  resource *entry = resource_table_find(&session->handles, request->handle);
  if (!entry)
    return error_raise(
        error, NUFFT_ERROR_LOST,
        "this session has no handle %lld: it was released, the connection was lost, its "
        "lease ran out or the client was cancelled; set the plan's points again",
        (long long)request->handle);
  entry->references++;
  *found = (handle *)entry;
  return NUFFT_OK;
}

int handle_charge(session *session, handle *handle, const job *job, error_record *error) {
  int64_t bytes = proto_job_bytes(&handle->job) + nufft_state_kept_bytes(handle->state, job);
  return resource_table_raise_charge(&session->handles, &handle->resource, bytes, error);
}
