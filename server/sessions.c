#include "server/sessions.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct session {
  session *next;
  char token[sizeof((proto_message *)0)->session];
  char user[sizeof((wire_sender *)0)->user];
  int connections;
  void *handles; // a search tree, by number
};

static bool matches(const session *session, const wire_sender *sender, const char *token) {
  return strcmp(session->user, sender->user) == 0 && strcmp(session->token, token) == 0;
}

int session_join(session_table *table, const wire_sender *sender, const char *token,
                 session **joined, job_error *error) {
  if (*joined)
    return matches(*joined, sender, token)
               ? NUFFT_OK
               : job_fail(error, NUFFT_ERROR_PROTOCOL,
                          "session differs from the one that this connection used before");
  session *session = table->sessions;
  while (session && !matches(session, sender, token)) session = session->next;
  if (!session) {
    session = calloc(1, sizeof *session);
    if (!session) return job_fail(error, NUFFT_ERROR_MEMORY, "the server has no host memory left");
    memcpy(session->token, token, sizeof session->token);
    memcpy(session->user, sender->user, sizeof session->user);
    session->next = table->sessions;
    table->sessions = session;
    table->session_count++;
  }
  session->connections++;
  *joined = session;
  return NUFFT_OK;
}

static void unpublish(void *entry) {
  handle *handle = entry;
  handle->table->handle_count--;
  handle_drop(handle);
}

void session_leave(session_table *table, session *session) {
  if (!session || --session->connections > 0) return;
  struct session **link = &table->sessions;
  while (*link != session) link = &(*link)->next;
  *link = session->next;
  table->session_count--;
  tdestroy(session->handles, unpublish);
  free(session);
}

static int compare_handles(const void *left, const void *right) {
  int64_t a = ((const handle *)left)->number, b = ((const handle *)right)->number;
  return (a > b) - (a < b);
}

static lane dispose(work *work) {
  nufft_state_destroy(((handle *)work)->state, NULL);
  return LANE_NONE;
}

handle *handle_create(session_table *table, const job *job) {
  handle *made = malloc(sizeof *made);
  if (made)
    *made = (handle){.disposal = {.client = table, .step = dispose},
                     .table = table,
                     .number = ++table->last_handle,
                     .users = 1,
                     .job = *job};
  return made;
}

int handle_publish(handle *handle, session *session, job_error *error) {
  if (!tsearch(handle, &session->handles, compare_handles))
    return job_fail(error, NUFFT_ERROR_MEMORY, "the server has no host memory left");
  handle->users++;
  handle->table->handle_count++;
  return NUFFT_OK;
}

int handle_acquire(session_table *table, session *session, const proto_message *request,
                   handle **found, job_error *error) {
  if (request->epoch != table->epoch)
    return job_fail(error, NUFFT_ERROR_LOST,
                    "the server has restarted and lost handle %lld; set the plan's points again",
                    (long long)request->handle);
  handle **node = tfind(&(handle){.number = request->handle}, &session->handles, compare_handles);
  if (!node)
    return job_fail(error, NUFFT_ERROR_LOST,
                    "this session has no handle %lld: it was released, or the connection was lost; "
                    "set the plan's points again",
                    (long long)request->handle);
  *found = *node;
  (*found)->users++;
  return NUFFT_OK;
}

void handle_withdraw(handle *handle, session *session) {
  tdelete(handle, &session->handles, compare_handles);
  unpublish(handle);
}

void handle_drop(handle *handle) {
  if (handle && --handle->users == 0)
    scheduler_submit(handle->table->scheduler, &handle->disposal, LANE_COPY);
}

bool handle_collect(work *work) {
  if (work->step != dispose) return false;
  free(work);
  return true;
}
