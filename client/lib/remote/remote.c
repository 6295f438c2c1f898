#include "client/lib/remote/remote.h"

#include "client/lib/options.h"
#include "client/lib/remote/transfer.h"
#include "core/base/clock.h"

#include <math.h>

// Between attempts on a daemon that is restarting.
static const struct timespec pause_between_attempts = {.tv_nsec = 20000000};

// A job, through all the attempts that it takes.
typedef struct remote_call {
  session *session;
  const job *job;
  remote_handle handle;
  const nufft_opts *opts;
  exchange exchange;
  transfer transfer;
  double computed; // the daemon's fraction
  double reported;
  int64_t alone;
  bool has_failed;
  double seconds_absent;
  error_record cancellation; // its code is 0 until the progress callback asks to stop
} remote_call;

// The transfers count for half, and the daemon's work for half. Only the end is reported as 1.
static int report_progress(remote_call *remote_call) {
  const transfer *transfer = &remote_call->transfer;
  double moved = (double)(transfer->moved_bytes[0] + transfer->moved_bytes[1]);
  double total = (double)(transfer->total_bytes[0] + transfer->total_bytes[1]);
  remote_call->reported =
      fmax(remote_call->reported, 0.495 * (moved / fmax(total, 1) + remote_call->computed));
  return options_report(remote_call->opts, remote_call->reported, &remote_call->cancellation);
}

static int take_reply(remote_call *remote_call) {
  exchange *exchange = &remote_call->exchange;
  transfer *transfer = &remote_call->transfer;
  switch (exchange->reply.kind) {
  case PROTO_DONE:
    return transfer_finish(transfer);
  case PROTO_PROGRESS:
    remote_call->computed = fmin(fmax(exchange->reply.fraction, remote_call->computed), 1);
    return NUFFT_OK;
  case PROTO_CREDIT:
    return proto_add_credit(transfer->channel, &transfer->credit, exchange->reply.bytes,
                            exchange->error);
  case PROTO_CHUNK:
    remote_call->computed = 1;
    return transfer_take_chunk(transfer);
  default:
    return exchange_refuse(exchange, "sent a request in place of a reply");
  }
}

// A cancelled job is still followed to its end, so that a handle made meanwhile is not lost.
static int follow(remote_call *remote_call) {
  exchange *exchange = &remote_call->exchange;
  int status = NUFFT_OK;
  while (!status && !exchange->finished) {
    if (!remote_call->cancellation.code && report_progress(remote_call))
      status = exchange_send(exchange, &(proto_message){.kind = PROTO_CANCEL}, NULL);
    bool received = false;
    if (!remote_call->cancellation.code) status = transfer_send_chunks(&remote_call->transfer);
    if (!status) status = exchange_receive(exchange, &received);
    if (!status && received) status = take_reply(remote_call);
  }
  return status;
}

static int attempt(remote_call *remote_call, error_record *error) {
  remote_call->transfer = (transfer){0};
  remote_call->computed = 0;
  int status = exchange_open(&remote_call->exchange, remote_call->session, error);
  if (status) return status;
  proto_message request = {.epoch = remote_call->handle.epoch,
                           .handle = remote_call->handle.number,
                           .alone = remote_call->alone};
  status =
      transfer_start(&remote_call->transfer, &remote_call->exchange, remote_call->job, &request);
  if (!status) status = follow(remote_call);
  exchange_close(&remote_call->exchange);
  return status;
}

// True if the attempt may have written an output over an input.
static bool may_have_overwritten_input(const remote_call *remote_call) {
  const transfer *transfer = &remote_call->transfer;
  if (transfer->moved_bytes[1] == 0 &&
      !(transfer->shares_output && remote_call->exchange.retry == PROTO_RETRY_ONCE))
    return false;
  const job_array *arrays = remote_call->job->arrays, *end = arrays + remote_call->job->array_count;
  for (const job_array *input = arrays; input < end && !input->output; input++)
    for (const job_array *output = input; output < end; output++)
      if (output->output && job_arrays_overlap(input, output)) return true;
  return false;
}

static bool prepare_retry(remote_call *remote_call, int status) {
  const exchange *exchange = &remote_call->exchange;
  if (remote_call->cancellation.code || may_have_overwritten_input(remote_call)) return false;
  remote_call->seconds_absent =
      exchange->absent ? remote_call->seconds_absent + 1e-9 * (double)pause_between_attempts.tv_nsec
                       : 0;
  if (exchange->absent) {
    if (remote_call->seconds_absent > exchange->timeout) return false;
  } else if (exchange->retry == PROTO_RETRY_ONCE && !remote_call->has_failed) {
    remote_call->has_failed = true;
  } else if (exchange->retry != PROTO_RETRY_FREELY) {
    return false;
  }
  if (status == NUFFT_ERROR_MEMORY)
    remote_call->alone = exchange->reply.alone;
  else
    for (struct timespec left = pause_between_attempts; nanosleep(&left, &left) != 0;) continue;
  return !report_progress(remote_call);
}

int remote_run(session *session, const job *job, remote_handle *handle, const nufft_opts *opts,
               error_record *error) {
  if (session_is_inherited(session))
    return error_raise(
        error, NUFFT_ERROR_LOST,
        "the plan's points belong to the parent of this forked process; set them again");
  double start = clock_seconds();
  remote_call remote_call = {.session = session, .job = job, .handle = *handle, .opts = opts};
  int status = options_report(opts, 0, error);
  if (status) return status;
  // A record of its own, so that an attempt which is made good leaves the tolerance warning alone.
  error_record failure;
  do status = attempt(&remote_call, &failure);
  while (status && prepare_retry(&remote_call, status));

  const proto_message *done = &remote_call.exchange.reply;
  remote_handle made = {done->epoch, done->handle};
  bool bound = !status && job->verb == NUFFT_BIND;
  if (remote_call.cancellation.code) {
    if (bound) remote_release(session, made);
    *error = remote_call.cancellation;
    return NUFFT_ERROR_CANCELLED;
  }
  if (status) {
    *error = failure;
    return status;
  }
  if (bound) *handle = made;
  if (opts->times)
    *opts->times =
        (nufft_times){.transfer = fmax(0, clock_seconds() - start - done->compute_seconds),
                      .compute = done->compute_seconds};
  return options_report(opts, 1, error);
}

void remote_release(session *session, remote_handle handle) {
  exchange_notify(session,
                  (notice){.kind = PROTO_RELEASE, .epoch = handle.epoch, .number = handle.number});
}

void remote_unshare(int64_t segment) {
  for (session *session = session_next(NULL); session; session = session_next(session))
    if (session_shares_memory(session))
      exchange_notify(session, (notice){.kind = PROTO_UNSHARE, .number = segment});
}

int remote_ask(session *session, proto_message *message, error_record *error) {
  exchange exchange;
  int status = exchange_open(&exchange, session, error);
  if (status) return status;
  proto_kind kind = message->kind;
  status = exchange_ask(&exchange, message, NULL);
  if (!status && kind == PROTO_STATUS && !exchange.reply.has_figures)
    status = exchange_refuse(&exchange, "answered a status request without its figures");
  if (!status) *message = exchange.reply;
  exchange_close(&exchange);
  return status;
}
