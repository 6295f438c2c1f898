#include "client/lib/remote/transfer.h"

#include <stdio.h>
#include <string.h>

// A ring starts with room for a small job, since new pages are slow to make and to pin. It grows
// once, to slots that are worth sharing among threads.
enum { SMALL_RING_BYTES = PROTO_SMALL_BYTES, LARGE_RING_BYTES = 32 << 20 };

static void count_moved(transfer *transfer, int index, int64_t bytes) {
  transfer->moved[index] += bytes;
  transfer->moved_bytes[transfer->job->arrays[index].output] += bytes;
}

static int share(exchange *exchange, const segment *segment) {
  proto_message request = {.kind = PROTO_SHARE, .segment = segment->number};
  return exchange_ask(exchange, &request, &(attachment){.segment = segment});
}

static int share_once(exchange *exchange, const segment *segment) {
  int64_t *known =
      &exchange->connection->known_segments[segment->number % CONNECTION_KNOWN_SEGMENTS];
  int status = *known == segment->number ? NUFFT_OK : share(exchange, segment);
  if (!status) *known = segment->number;
  return status;
}

static int provide_ring(exchange *exchange, int64_t bytes) {
  segment *ring = &exchange->connection->ring;
  if (ring->bytes >= bytes) return NUFFT_OK;
  segment_destroy(ring);
  int status = segment_create_ring(bytes, ring, exchange->error);
  if (!status) status = share(exchange, ring);
  if (status) segment_destroy(ring);
  return status;
}

static void add_place(proto_message *request, const job_array *array, int64_t segment,
                      int64_t offset) {
  proto_place *place = &request->places[request->place_count++];
  *place = (proto_place){.segment = segment, .offset = offset};
  snprintf(place->name, sizeof place->name, "%s", array->name);
}

// Arrays from nufft_alloc stay where they are.
static int place_shared_arrays(transfer *transfer, proto_message *request) {
  for (int i = 0; i < transfer->job->array_count; i++) {
    const job_array *array = &transfer->job->arrays[i];
    segment home;
    if (array->bytes == 0 || !segment_find(array, &home)) continue;
    int status = share_once(transfer->exchange, &home);
    if (status) return status;
    add_place(request, array, home.number, (char *)array->data - home.data);
    transfer->moved[i] = array->bytes;
    transfer->total_bytes[array->output] -= array->bytes;
    transfer->shares_output |= array->output;
  }
  return NUFFT_OK;
}

static void place_in_ring(transfer *transfer, proto_message *request) {
  char *ring = transfer->exchange->connection->ring.data;
  int64_t offset = 0;
  for (int i = 0; i < transfer->job->array_count; i++) {
    const job_array *array = &transfer->job->arrays[i];
    if (transfer->moved[i] == array->bytes) continue;
    add_place(request, array, 0, offset);
    if (array->output) {
      transfer->in_ring[i] = ring + offset;
    } else {
      segment_copy(ring + offset, array->data, array->bytes);
      count_moved(transfer, i, array->bytes);
    }
    offset += proto_padded_bytes(array);
  }
}

static int start_local_socket(transfer *transfer, proto_message *request) {
  exchange *exchange = transfer->exchange;
  int status = place_shared_arrays(transfer, request);
  int64_t room = 0;
  for (int i = 0; i < transfer->job->array_count; i++)
    if (transfer->moved[i] == 0) room += proto_padded_bytes(&transfer->job->arrays[i]);
  bool whole = room <= SMALL_RING_BYTES;
  if (!status) status = provide_ring(exchange, whole ? SMALL_RING_BYTES : LARGE_RING_BYTES);
  if (status) return status;
  transfer->channel = proto_ring(exchange->connection->ring.bytes);
  if (whole) place_in_ring(transfer, request);
  return exchange_request(exchange, request, NULL);
}

static int start_with_frames(transfer *transfer, proto_message *request) {
  const job *job = transfer->job;
  frame frames[JOB_MAX_ARRAYS];
  attachment attachment = {.frames = frames};
  bool whole = proto_fits_one_message(job, false);
  for (int i = 0; whole && i < job->array_count && !job->arrays[i].output; i++) {
    frames[attachment.frame_count++] = (frame){job->arrays[i].data, job->arrays[i].bytes};
    count_moved(transfer, i, job->arrays[i].bytes);
  }
  return exchange_request(transfer->exchange, request, &attachment);
}

int transfer_start(transfer *transfer, exchange *exchange, const job *job, proto_message *request) {
  *transfer = (struct transfer){.exchange = exchange, .job = job, .channel = PROTO_FRAMES};
  proto_describe_job(request, job);
  for (int i = 0; i < job->array_count; i++)
    transfer->total_bytes[job->arrays[i].output] += job->arrays[i].bytes;
  int status = (exchange->connection->shares_memory ? start_local_socket
                                                    : start_with_frames)(transfer, request);
  transfer->credit = proto_initial_credit(transfer->channel);
  return status;
}

static char *next_slot(transfer *transfer, bool output) {
  return transfer->exchange->connection->ring.data +
         proto_slot_offset(transfer->channel, transfer->chunks_moved[output]++);
}

int transfer_send_chunks(transfer *transfer) {
  proto_channel channel = transfer->channel;
  for (int i = 0; i < transfer->job->array_count; i++) {
    const job_array *array = &transfer->job->arrays[i];
    while (!array->output && transfer->moved[i] < array->bytes) {
      int64_t offset = transfer->moved[i], bytes = proto_chunk_bytes(channel, array, offset);
      if (proto_chunk_cost(channel, bytes) > transfer->credit) return NUFFT_OK;
      proto_message chunk = proto_chunk_message(array, offset, bytes);
      frame frame = {(const char *)array->data + offset, bytes};
      if (channel.ring) segment_copy(next_slot(transfer, false), frame.data, bytes);
      int status = exchange_send(transfer->exchange, &chunk,
                                 channel.ring ? NULL : &(attachment){&frame, .frame_count = 1});
      if (status) return status;
      transfer->credit -= proto_chunk_cost(channel, bytes);
      count_moved(transfer, i, bytes);
    }
  }
  return NUFFT_OK;
}

static void deliver(transfer *transfer, int index, const void *data, int64_t bytes) {
  if (bytes == 0) return;
  char *to = (char *)transfer->job->arrays[index].data + transfer->moved[index];
  // A network is slower than one thread's copy.
  if (transfer->channel.ring)
    segment_copy(to, data, bytes);
  else
    memcpy(to, data, (size_t)bytes);
  count_moved(transfer, index, bytes);
}

static int store(transfer *transfer, const char *name, int64_t offset, frame chunk) {
  int index = 0;
  if (proto_check_chunk(transfer->channel, transfer->job, true, transfer->moved, name, offset,
                        chunk.bytes, &index, transfer->exchange->error))
    return NUFFT_ERROR_PROTOCOL;
  deliver(transfer, index, chunk.data, chunk.bytes);
  return NUFFT_OK;
}

static frame view(zmq_msg_t *message) {
  return (frame){zmq_msg_data(message), (int64_t)zmq_msg_size(message)};
}

int transfer_take_chunk(transfer *transfer) {
  exchange *exchange = transfer->exchange;
  const proto_message *reply = &exchange->reply;
  if (!transfer->channel.ring && exchange->message.frame_count != 1)
    return exchange_refuse(exchange, "sent a chunk without one frame");
  frame chunk = transfer->channel.ring ? (frame){next_slot(transfer, true), reply->bytes}
                                       : view(exchange->message.frames);
  proto_message credit = {.kind = PROTO_CREDIT,
                          .bytes = proto_chunk_cost(transfer->channel, chunk.bytes)};
  int status = store(transfer, reply->array, reply->offset, chunk);
  return status ? status : exchange_send(exchange, &credit, NULL);
}

int transfer_finish(transfer *transfer) {
  exchange *exchange = transfer->exchange;
  const proto_message *done = &exchange->reply;
  int status = NUFFT_OK;
  for (int i = 0; !status && i < exchange->message.frame_count && i < done->array_count; i++)
    status = store(transfer, done->arrays[i].name, 0, view(&exchange->message.frames[i]));
  for (int i = 0; i < transfer->job->array_count; i++)
    if (transfer->in_ring[i] && transfer->moved[i] == 0)
      deliver(transfer, i, transfer->in_ring[i], transfer->job->arrays[i].bytes);
  if (!status && transfer->moved_bytes[1] != transfer->total_bytes[1])
    return exchange_refuse(exchange, "ended the job before sending its whole output");
  return status;
}
