#include "client/remote.h"

#include "client/exchange.h"
#include "client/options.h"
#include "core/job/clock.h"

#include <math.h>

// A job under way. Index 0 of the pairs is for inputs, and 1 for outputs.
typedef struct transfer {
  exchange exchange;
  const job *job;
  int64_t moved[JOB_MAX_ARRAYS];
  int64_t total_bytes[2], moved_bytes[2];
  int64_t credit;
  double computed; // the daemon's fraction
  bool cancelled;
} transfer;

static void count_moved(transfer *transfer, int index, int64_t bytes) {
  transfer->moved[index] += bytes;
  transfer->moved_bytes[transfer->job->arrays[index].output] += bytes;
}

static int send_request(transfer *transfer, remote_handle handle) {
  const job *job = transfer->job;
  proto_message request = {.epoch = handle.epoch, .handle = handle.number};
  proto_describe_job(&request, job);
  exchange_frame frames[JOB_MAX_ARRAYS];
  int count = 0;
  bool whole = proto_fits_one_message(job, false);
  for (int i = 0; i < job->array_count; i++) {
    const job_array *array = &job->arrays[i];
    transfer->total_bytes[array->output] += array->bytes;
    if (array->output || !whole) continue;
    frames[count++] = (exchange_frame){array->data, array->bytes};
    count_moved(transfer, i, array->bytes);
  }
  return exchange_send(&transfer->exchange, &request, frames, count);
}

static int send_chunks(transfer *transfer) {
  for (int i = 0; i < transfer->job->array_count; i++) {
    const job_array *array = &transfer->job->arrays[i];
    while (!array->output && transfer->moved[i] < array->bytes) {
      int64_t offset = transfer->moved[i], bytes = proto_chunk_bytes(array, offset);
      if (bytes > transfer->credit) return NUFFT_OK;
      proto_message chunk = proto_chunk_message(array, offset);
      exchange_frame frame = {(const char *)array->data + offset, bytes};
      int status = exchange_send(&transfer->exchange, &chunk, &frame, 1);
      if (status) return status;
      transfer->credit -= bytes;
      count_moved(transfer, i, bytes);
    }
  }
  return NUFFT_OK;
}

static int store(transfer *transfer, const char *name, int64_t offset, zmq_msg_t *frame) {
  int index = 0;
  int64_t bytes = (int64_t)zmq_msg_size(frame);
  int status = proto_check_chunk(transfer->job, true, transfer->moved, name, offset, bytes, &index,
                                 transfer->exchange.error);
  if (status) return NUFFT_ERROR_PROTOCOL;
  if (bytes > 0)
    memcpy((char *)transfer->job->arrays[index].data + offset, zmq_msg_data(frame), (size_t)bytes);
  count_moved(transfer, index, bytes);
  return NUFFT_OK;
}

static int refuse_reply(exchange *exchange, const char *fault) {
  return job_fail(exchange->error, NUFFT_ERROR_PROTOCOL, "the server at %s %s",
                  session_endpoint(exchange->session), fault);
}

// The status that a `done` message carries, but for the tolerance warning.
static int take_verdict(exchange *exchange) {
  const proto_message *done = &exchange->reply;
  if (done->status < 0 || done->status > INT16_MAX)
    return refuse_reply(exchange, "sent an impossible status");
  exchange->settled = true;
  int status = (int)done->status;
  return job_failed(status) ? job_fail(exchange->error, status, "%s", done->text) : NUFFT_OK;
}

static int take_result(transfer *transfer) {
  exchange *exchange = &transfer->exchange;
  const proto_message *done = &exchange->reply;
  int status = take_verdict(exchange);
  for (int i = 0; !status && i < exchange->frame_count && i < done->array_count; i++)
    status = store(transfer, done->arrays[i].name, 0, &exchange->frames[i]);
  if (!status && transfer->moved_bytes[1] != transfer->total_bytes[1])
    return refuse_reply(exchange, "ended the job before sending its whole output");
  return status;
}

static int take_reply(transfer *transfer) {
  exchange *exchange = &transfer->exchange;
  const proto_message *reply = &exchange->reply;
  switch (reply->kind) {
  case PROTO_DONE:
    return take_result(transfer);
  case PROTO_PROGRESS:
    transfer->computed = fmin(fmax(reply->fraction, transfer->computed), 1);
    return NUFFT_OK;
  case PROTO_CREDIT:
    return proto_add_credit(&transfer->credit, reply->bytes, exchange->error);
  case PROTO_CHUNK: {
    if (exchange->frame_count != 1) return refuse_reply(exchange, "sent a chunk without one frame");
    transfer->computed = 1;
    proto_message credit = {.kind = PROTO_CREDIT, .bytes = (int64_t)zmq_msg_size(exchange->frames)};
    int status = store(transfer, reply->array, reply->offset, exchange->frames);
    return status ? status : exchange_send(exchange, &credit, NULL, 0);
  }
  default:
    return refuse_reply(exchange, "sent a request in place of a reply");
  }
}

// The transfers count for half, and the daemon's work for half. Only the end is reported as 1.
static double fraction_done(const transfer *transfer) {
  double moved = (double)(transfer->moved_bytes[0] + transfer->moved_bytes[1]);
  double total = (double)(transfer->total_bytes[0] + transfer->total_bytes[1]);
  return 0.495 * (moved / fmax(total, 1) + transfer->computed);
}

// A cancelled job is still followed to its end, so that a handle made meanwhile is not lost.
static int follow(transfer *transfer, const nufft_opts *opts, job_error *cancellation) {
  exchange *exchange = &transfer->exchange;
  int status = NUFFT_OK;
  while (!status && !exchange->settled) {
    if (!transfer->cancelled && options_report(opts, fraction_done(transfer), cancellation)) {
      transfer->cancelled = true;
      status = exchange_send(exchange, &(proto_message){.kind = PROTO_CANCEL}, NULL, 0);
    }
    bool received = false;
    if (!transfer->cancelled) status = send_chunks(transfer);
    if (!status) status = exchange_receive(exchange, &received);
    if (received) status = take_reply(transfer);
  }
  return status;
}

int remote_run(session *session, const job *job, remote_handle *handle, const nufft_opts *opts,
               job_error *error) {
  if (session_is_inherited(session))
    return job_fail(
        error, NUFFT_ERROR_LOST,
        "the plan's points belong to the parent of this forked process; set them again");
  double start = job_clock();
  transfer transfer = {.job = job, .credit = PROTO_WINDOW_BYTES};
  int status = options_report(opts, 0, error);
  if (!status) status = exchange_open(&transfer.exchange, session, error);
  if (status) return status;
  job_error cancellation;
  status = send_request(&transfer, *handle);
  if (!status) status = follow(&transfer, opts, &cancellation);
  exchange_close(&transfer.exchange);

  const proto_message *done = &transfer.exchange.reply;
  remote_handle made = {done->epoch, done->handle};
  bool bound = !status && job->verb == JOB_BIND;
  if (transfer.cancelled) {
    if (bound) remote_release(session, made);
    *error = cancellation;
    return NUFFT_ERROR_CANCELLED;
  }
  if (status) return status;
  if (bound) *handle = made;
  if (opts->times)
    *opts->times = (nufft_times){.transfer = fmax(0, job_clock() - start - done->compute_seconds),
                                 .compute = done->compute_seconds};
  return options_report(opts, 1, error);
}

void remote_release(session *session, remote_handle handle) {
  exchange exchange;
  job_error ignored;
  if (session_is_inherited(session) || exchange_open(&exchange, session, &ignored)) return;
  // A new connection needs a moment. An old one that is down has lost the daemon.
  exchange.patience = exchange.connection->last_id == 1 ? 1 : 0;
  proto_message release = {.kind = PROTO_RELEASE, .epoch = handle.epoch, .handle = handle.number};
  exchange.settled = !exchange_send(&exchange, &release, NULL, 0);
  exchange_close(&exchange);
}

int remote_status(session *session, proto_figures *figures, job_error *error) {
  exchange exchange;
  int status = exchange_open(&exchange, session, error);
  if (status) return status;
  status = exchange_send(&exchange, &(proto_message){.kind = PROTO_STATUS}, NULL, 0);
  bool received = false;
  while (!status && !received) status = exchange_receive(&exchange, &received);
  if (!status && exchange.reply.kind == PROTO_DONE) status = take_verdict(&exchange);
  if (!status && !exchange.reply.has_figures)
    status = refuse_reply(&exchange, "answered a status request without its figures");
  if (!status) *figures = exchange.reply.figures;
  exchange_close(&exchange);
  return status;
}
