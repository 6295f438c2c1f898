#include "server/execution.h"

#include "core/job/clock.h"

// Few enough that the first are on the wire while the next are being read.
enum { CHUNKS_PER_READ = 2 };

void chunk_list_add(chunk_list *list, int array, int64_t offset, zmq_msg_t *frame) {
  int index = list->count++;
  list->arrays[index] = array;
  list->offsets[index] = offset;
  zmq_msg_init(&list->frames[index]);
  zmq_msg_move(&list->frames[index], frame);
}

void chunk_list_clear(chunk_list *list) {
  while (list->count > 0) zmq_msg_close(&list->frames[--list->count]);
}

// The first input or output that has bytes left to move; -1 if there is none.
static int next_array(const execution *execution, bool output) {
  for (int i = 0; i < execution->job.array_count; i++) {
    const job_array *array = &execution->job.arrays[i];
    if (array->output == output && execution->moved[i] < array->bytes) return i;
  }
  return -1;
}

static bool can_send_chunk(const execution *execution) {
  int index = next_array(execution, true);
  return index >= 0 && proto_chunk_bytes(&execution->job.arrays[index], execution->moved[index]) <=
                           execution->credit;
}

// Outputs too, so that a job which cannot fit is refused before its inputs have been sent.
static int allocate_arrays(execution *execution) {
  int status = stream_pool_lease(execution->streams, execution->urgent, &execution->lease,
                                 &execution->error);
  for (int i = 0; i < execution->job.array_count && !status; i++) {
    job_array *array = &execution->job.arrays[i];
    array->location = JOB_RESIDENT;
    status = nufft_engine_allocate(execution->streams->engine, execution->lease->stream,
                                   array->bytes, &array->data, &execution->error);
  }
  return status;
}

static void release_array(execution *execution, job_array *array) {
  nufft_engine_release(execution->streams->engine, execution->lease->stream, array->data,
                       array->bytes);
  array->data = NULL;
}

static int copy(execution *execution, void *to, const void *from, int64_t bytes) {
  return nufft_engine_copy(execution->streams->engine, execution->lease->stream, to, from, bytes,
                           &execution->error);
}

static int receive(execution *execution) {
  int status = execution->lease ? NUFFT_OK : allocate_arrays(execution);
  chunk_list *chunks = &execution->incoming;
  for (int i = 0; i < chunks->count && !status; i++) {
    int index = chunks->arrays[i];
    int64_t bytes = (int64_t)zmq_msg_size(&chunks->frames[i]);
    status = copy(execution, (char *)execution->job.arrays[index].data + chunks->offsets[i],
                  zmq_msg_data(&chunks->frames[i]), bytes);
    execution->moved[index] += bytes;
  }
  chunk_list_clear(chunks);
  if (status || next_array(execution, false) >= 0) return status;
  execution->stage = EXECUTION_RUNNING;
  return nufft_task_create(execution->streams->engine, &execution->job, execution->state,
                           execution->lease->stream, &execution->task, &execution->error);
}

static int read_chunk(execution *execution, int index) {
  const job_array *array = &execution->job.arrays[index];
  int64_t offset = execution->moved[index], bytes = proto_chunk_bytes(array, offset);
  zmq_msg_t frame;
  if (zmq_msg_init_size(&frame, (size_t)bytes) != 0)
    return job_fail(&execution->error, NUFFT_ERROR_MEMORY, "the server has no host memory left");
  int status =
      bytes ? copy(execution, zmq_msg_data(&frame), (char *)array->data + offset, bytes) : NUFFT_OK;
  chunk_list_add(&execution->outgoing, index, offset, &frame);
  execution->moved[index] += bytes;
  execution->credit -= bytes;
  return status;
}

static int send_outputs(execution *execution) {
  int status = NUFFT_OK;
  if (proto_fits_one_message(&execution->job, true)) {
    for (int i = 0; i < execution->job.array_count && !status; i++)
      if (execution->job.arrays[i].output) status = read_chunk(execution, i);
  } else {
    while (!status && execution->outgoing.count < CHUNKS_PER_READ && can_send_chunk(execution))
      status = read_chunk(execution, next_array(execution, true));
  }
  if (next_array(execution, true) < 0) execution->stage = EXECUTION_FINISHED;
  return status;
}

static int run(execution *execution) {
  double start = job_clock();
  int status = nufft_task_step(execution->task, &execution->error);
  // Waiting keeps one step of each lane on the device, so a turn taken here is a turn taken there.
  if (!status)
    status = nufft_engine_stream_wait(execution->streams->engine, execution->lease->stream,
                                      &execution->error);
  execution->compute_seconds += job_clock() - start;
  if (status) return status;
  execution->progress = nufft_task_progress(execution->task);
  if (nufft_task_phase(execution->task) != NUFFT_PHASE_DONE) return NUFFT_OK;

  if (execution->job.verb == JOB_BIND) execution->state = nufft_task_take_state(execution->task);
  // A client that is slow to read then holds only its outputs.
  nufft_task_destroy(execution->task);
  execution->task = NULL;
  for (int i = 0; i < execution->job.array_count; i++)
    if (!execution->job.arrays[i].output) release_array(execution, &execution->job.arrays[i]);
  execution->stage = EXECUTION_SENDING;
  return proto_fits_one_message(&execution->job, true) ? send_outputs(execution) : NUFFT_OK;
}

static void finish(execution *execution) {
  execution->stage = EXECUTION_FINISHED;
  chunk_list_clear(&execution->incoming);
  if (execution->status) chunk_list_clear(&execution->outgoing);
  if (!execution->lease) return;
  nufft_task_destroy(execution->task);
  for (int i = 0; i < execution->job.array_count; i++)
    release_array(execution, &execution->job.arrays[i]);
  stream_pool_return(execution->streams, execution->lease);
}

static lane step(work *work) {
  static int (*const stages[])(execution *) = {[EXECUTION_RECEIVING] = receive,
                                               [EXECUTION_RUNNING] = run,
                                               [EXECUTION_SENDING] = send_outputs};
  execution *execution = (struct execution *)work;
  execution->status = execution->cancelled ? job_fail(&execution->error, NUFFT_ERROR_CANCELLED,
                                                      "the job was cancelled")
                                           : stages[execution->stage](execution);
  if (execution->status || execution->stage == EXECUTION_FINISHED) finish(execution);
  return execution_lane(execution);
}

void execution_init(execution *execution, stream_pool *streams, const job *job, nufft_state *state,
                    const void *client) {
  *execution = (struct execution){.work = {.client = client, .step = step},
                                  .streams = streams,
                                  .job = *job,
                                  .state = state,
                                  .urgent = proto_fits_one_message(job, false) &&
                                            proto_fits_one_message(job, true),
                                  .credit = PROTO_WINDOW_BYTES};
}

lane execution_lane(const execution *execution) {
  if (execution->stage == EXECUTION_FINISHED) return LANE_NONE;
  if (execution->cancelled) return LANE_COPY;
  if (execution->stage == EXECUTION_SENDING)
    return execution->outgoing.count == 0 && can_send_chunk(execution) ? LANE_COPY : LANE_NONE;
  if (execution->stage == EXECUTION_RECEIVING) {
    if (execution->lease && execution->incoming.count == 0) return LANE_NONE;
    // A small job is written by the thread that will plan it, which saves a change of threads.
    return execution->urgent ? LANE_URGENT_PLAN : LANE_COPY;
  }
  if (nufft_task_phase(execution->task) == NUFFT_PHASE_COMPUTE)
    return execution->urgent ? LANE_URGENT_COMPUTE : LANE_COMPUTE;
  return execution->urgent ? LANE_URGENT_PLAN : LANE_PLAN;
}
