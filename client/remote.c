#include "client/remote.h"

#include "client/options.h"
#include "client/transfer.h"
#include "core/job/clock.h"

#include <math.h>

// Between attempts on a daemon that is restarting.
static const struct timespec pause_between_attempts = {.tv_nsec = 20000000};

// A job, through all the attempts that it takes.
typedef struct errand {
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
  job_error cancellation; // its code is 0 until the progress callback asks to stop
} errand;

// The transfers count for half, and the daemon's work for half. Only the end is reported as 1.
static int report_progress(errand *errand) {
  const transfer *transfer = &errand->transfer;
  double moved = (double)(transfer->moved_bytes[0] + transfer->moved_bytes[1]);
  double total = (double)(transfer->total_bytes[0] + transfer->total_bytes[1]);
  errand->reported = fmax(errand->reported, 0.495 * (moved / fmax(total, 1) + errand->computed));
  return options_report(errand->opts, errand->reported, &errand->cancellation);
}

static int take_reply(errand *errand) {
  exchange *exchange = &errand->exchange;
  transfer *transfer = &errand->transfer;
  switch (exchange->reply.kind) {
  case PROTO_DONE:
    return transfer_finish(transfer);
  case PROTO_PROGRESS:
    errand->computed = fmin(fmax(exchange->reply.fraction, errand->computed), 1);
    return NUFFT_OK;
  case PROTO_CREDIT:
    return proto_add_credit(transfer->channel, &transfer->credit, exchange->reply.bytes,
                            exchange->error);
  case PROTO_CHUNK:
    errand->computed = 1;
    return transfer_take_chunk(transfer);
  default:
    return exchange_refuse(exchange, "sent a request in place of a reply");
  }
}

// A cancelled job is still followed to its end, so that a handle made meanwhile is not lost.
static int follow(errand *errand) {
  exchange *exchange = &errand->exchange;
  int status = NUFFT_OK;
  while (!status && !exchange->settled) {
    if (!errand->cancellation.code && report_progress(errand))
      status = exchange_send(exchange, &(proto_message){.kind = PROTO_CANCEL}, NULL);
    bool received = false;
    if (!errand->cancellation.code) status = transfer_send_chunks(&errand->transfer);
    if (!status) status = exchange_receive(exchange, &received);
    if (!status && received) status = take_reply(errand);
  }
  return status;
}

static int attempt(errand *errand, job_error *error) {
  errand->transfer = (transfer){0};
  errand->computed = 0;
  int status = exchange_open(&errand->exchange, errand->session, error);
  if (status) return status;
  proto_message request = {
      .epoch = errand->handle.epoch, .handle = errand->handle.number, .alone = errand->alone};
  status = transfer_start(&errand->transfer, &errand->exchange, errand->job, &request);
  if (!status) status = follow(errand);
  exchange_close(&errand->exchange);
  return status;
}

// True if the attempt may have written an output over an input.
static bool has_spoiled_input(const errand *errand) {
  const transfer *transfer = &errand->transfer;
  if (transfer->moved_bytes[1] == 0 &&
      !(transfer->shares_output && errand->exchange.retry == PROTO_RETRY_ONCE))
    return false;
  const job_array *arrays = errand->job->arrays, *end = arrays + errand->job->array_count;
  for (const job_array *input = arrays; input < end && !input->output; input++)
    for (const job_array *output = input; output < end; output++)
      if (output->output && job_arrays_overlap(input, output)) return true;
  return false;
}

static bool prepare_retry(errand *errand, int status) {
  const exchange *exchange = &errand->exchange;
  if (errand->cancellation.code || has_spoiled_input(errand)) return false;
  errand->seconds_absent =
      exchange->absent ? errand->seconds_absent + 1e-9 * (double)pause_between_attempts.tv_nsec : 0;
  if (exchange->absent) {
    if (errand->seconds_absent > exchange->patience) return false;
  } else if (exchange->retry == PROTO_RETRY_ONCE && !errand->has_failed) {
    errand->has_failed = true;
  } else if (exchange->retry != PROTO_RETRY_FREELY) {
    return false;
  }
  if (status == NUFFT_ERROR_MEMORY)
    errand->alone = exchange->reply.alone;
  else
    for (struct timespec left = pause_between_attempts; nanosleep(&left, &left) != 0;) continue;
  return !report_progress(errand);
}

int remote_run(session *session, const job *job, remote_handle *handle, const nufft_opts *opts,
               job_error *error) {
  if (session_is_inherited(session))
    return job_fail(
        error, NUFFT_ERROR_LOST,
        "the plan's points belong to the parent of this forked process; set them again");
  double start = job_clock();
  errand errand = {.session = session, .job = job, .handle = *handle, .opts = opts};
  int status = options_report(opts, 0, error);
  if (status) return status;
  // A record of its own, so that an attempt which is made good leaves the tolerance warning alone.
  job_error failure;
  do status = attempt(&errand, &failure);
  while (status && prepare_retry(&errand, status));

  const proto_message *done = &errand.exchange.reply;
  remote_handle made = {done->epoch, done->handle};
  bool bound = !status && job->verb == JOB_BIND;
  if (errand.cancellation.code) {
    if (bound) remote_release(session, made);
    *error = errand.cancellation;
    return NUFFT_ERROR_CANCELLED;
  }
  if (status) {
    *error = failure;
    return status;
  }
  if (bound) *handle = made;
  if (opts->times)
    *opts->times = (nufft_times){.transfer = fmax(0, job_clock() - start - done->compute_seconds),
                                 .compute = done->compute_seconds};
  return options_report(opts, 1, error);
}

static void notify(session *session, proto_message *message) {
  exchange exchange;
  job_error ignored;
  if (session_is_inherited(session) || exchange_open(&exchange, session, &ignored)) return;
  // Giving up closes the connection, and perhaps the session with all its plans. A direct one is
  // only ever full, not down. Through ZeroMQ, a new one needs a moment, and an old one that is down
  // has lost the daemon.
  if (!exchange.connection->direct) exchange.patience = exchange.connection->last_id == 0 ? 1 : 0;
  exchange.settled = !exchange_request(&exchange, message, NULL);
  exchange_close(&exchange);
}

void remote_release(session *session, remote_handle handle) {
  notify(session,
         &(proto_message){.kind = PROTO_RELEASE, .epoch = handle.epoch, .handle = handle.number});
}

void remote_unshare(int64_t segment) {
  for (session *session = session_next(NULL); session; session = session_next(session))
    if (endpoint_path(session_endpoint(session)))
      notify(session, &(proto_message){.kind = PROTO_UNSHARE, .segment = segment});
}

int remote_ask(session *session, proto_message *message, job_error *error) {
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
