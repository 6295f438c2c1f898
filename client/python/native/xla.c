// The custom calls by which JAX runs a one-shot or a plan. XLA calls them without the GIL, on any
// thread. _jax.py gives each one attribute: the bytes of a problem, or of a plan_call.
#include "client/python/native/module.h"

#include "client/python/native/message.h"
#include "client/python/native/slot.h"
#include "client/python/native/xla_abi.h"

typedef struct plan_call {
  int64_t slot, verb;
  int64_t serial; // 0 for whichever plan is in the slot
} plan_call;

typedef struct call {
  const xla_frame *frame;
  const xla_array *attribute;
  void *stream;
  int gpu; // -1 for the CPU
} call;

static const char malformed[] = "the custom call was not made by this version of nufftd";

// JAX picks an exception's class by the code, so there is one code for every failure.
static void *fail(const xla_frame *frame, const char *message) {
  xla_failure failure = {{sizeof failure, NULL}, message, XLA_INTERNAL};
  return frame->functions->make_error(&failure);
}

static void *finish(const call *call, int status, int dim) {
  if (!is_error(status)) return NULL;
  error_record error = message_of_last_call(status, dim);
  return fail(call->frame, error.message);
}

static void *run_one_shot(const call *call) {
  const xla_frame *frame = call->frame;
  problem problem;
  if (!problem_read(call->attribute->data, call->attribute->count, &problem) ||
      frame->inputs.count != problem_input_count(&problem))
    return fail(frame, malformed);
  void *inputs[PROBLEM_MAX_INPUTS] = {0};
  for (int i = 0; i < frame->inputs.count; i++) inputs[i] = frame->inputs.items[i]->data;
  problem.opts.stream = call->stream;
  return finish(call, problem_run(&problem, inputs, frame->outputs.items[0]->data), problem.dim);
}

static int64_t bytes_of(const xla_buffer *buffer) {
  int64_t bytes = buffer->type == XLA_FLOAT32 ? 4 : buffer->type == XLA_COMPLEX128 ? 16 : 8;
  for (int64_t axis = 0; axis < buffer->rank; axis++) bytes *= buffer->shape[axis];
  return bytes;
}

static void *run_in_slot(const call *call, const plan_call *asked, slot *slot) {
  if (!slot->serial || (asked->serial && asked->serial != slot->serial))
    return fail(call->frame, "the plan is closed; keep it for as long as JAX may call it");
  const xla_buffer *input = call->frame->inputs.items[0], *output = call->frame->outputs.items[0];
  slot_verb verb = (slot_verb)asked->verb;
  bool reads_c = slot_reads_c(slot, verb), writes_c = !reads_c && verb != SLOT_NORMAL;
  if (bytes_of(input) != (reads_c ? slot->c_bytes : slot->f_bytes) ||
      bytes_of(output) != (writes_c ? slot->c_bytes : slot->f_bytes))
    return fail(call->frame, "the plan does not have as many points as when JAX traced this call");
  if (call->gpu >= 0) slot->xla_gpus |= 1ULL << (call->gpu % 64);
  return finish(call, slot_run(slot, verb, input->data, output->data, call->stream), slot->dim);
}

static void *run_plan(const call *call) {
  plan_call asked;
  if (call->attribute->count != sizeof asked || call->frame->inputs.count != 1)
    return fail(call->frame, malformed);
  memcpy(&asked, call->attribute->data, sizeof asked);
  slot *slot = slot_find(asked.slot);
  if (!slot) return fail(call->frame, "the plan belongs to another process");
  pthread_mutex_lock(&slot->mutex);
  void *error = run_in_slot(call, &asked, slot);
  pthread_mutex_unlock(&slot->mutex);
  return error;
}

static void *find_stream(call *call) {
  const xla_frame *frame = call->frame;
  xla_stream_query stream = {{sizeof stream, NULL}, frame->context, NULL};
  xla_device_query device = {{sizeof device, NULL}, frame->context, 0};
  void *error = frame->functions->get_stream(&stream);
  if (!error) error = frame->functions->get_device(&device);
  call->stream = stream.stream;
  call->gpu = device.ordinal;
  return error;
}

static void *handle(const xla_frame *frame, bool on_gpu, void *run(const call *)) {
  const xla_question *question = frame->head.extension;
  if (question && question->kind == XLA_ASKS_FOR_METADATA) {
    question->metadata->version = (xla_version){{sizeof(xla_version), NULL}, XLA_MAJOR, XLA_MINOR};
    question->metadata->traits = 0; // so XLA does not capture the call in a CUDA graph
    return NULL;
  }
  const xla_attributes *attributes = &frame->attributes;
  if (attributes->count != 1 || attributes->kinds[0] != XLA_ARRAY_ATTRIBUTE ||
      frame->outputs.count < 1)
    return fail(frame, malformed);
  call call = {.frame = frame, .attribute = attributes->items[0], .gpu = -1};
  void *error = on_gpu ? find_stream(&call) : NULL;
  return error ? error : run(&call);
}

static void *one_shot_on_cpu(xla_frame *frame) { return handle(frame, false, run_one_shot); }
static void *one_shot_on_gpu(xla_frame *frame) { return handle(frame, true, run_one_shot); }
static void *plan_on_cpu(xla_frame *frame) { return handle(frame, false, run_plan); }
static void *plan_on_gpu(xla_frame *frame) { return handle(frame, true, run_plan); }

static PyObject *capsule(void *handler(xla_frame *)) {
  return PyCapsule_New((void *)handler, NULL, NULL);
}

PyObject *xla_handlers(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return Py_BuildValue("{s(NN)s(NN)}", "cpu", capsule(one_shot_on_cpu), capsule(plan_on_cpu),
                       "CUDA", capsule(one_shot_on_gpu), capsule(plan_on_gpu));
}
