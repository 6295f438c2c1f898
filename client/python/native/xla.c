// The custom call by which JAX runs any job. XLA calls it without the GIL, on any thread. Its one
// attribute, from _jax.py, is the five lists of a `call`, packed end to end.
#include "client/python/native/module.h"

#include "client/python/native/parameters.h"
#include "client/python/native/xla_abi.h"

#include <stdio.h>

// The server is "" for the default, the slot -1 without a plan, and the serial 0 for whichever plan
// is in the slot.
enum { OPERATOR, SERVER, SLOT, SERIAL, SETTING_COUNT };

typedef struct call {
  parameter_list settings, parameters;
  parameter_list arrays;  // a type and a shape for each: the inputs, then the outputs
  parameter_list labels;  // the caller's names for the arrays
  parameter_list reasons; // for the arrays in which NaN stands for a value that was lost
  const xla_frame *frame;
  nufft_opts opts;
  int gpu; // -1 for the CPU
} call;

// JAX picks an exception's class by the code, so there is one code for every failure.
static void *fail(const xla_frame *frame, const char *message) {
  xla_failure failure = {{sizeof failure, NULL}, message, XLA_INTERNAL};
  return frame->functions->make_error(&failure);
}

static const char *look_up(const parameter_list *list, const char *name, const char *otherwise) {
  for (int i = 0; i < list->count; i++)
    if (strcmp(list->items[i].name, name) == 0) return list->items[i].value.text;
  return otherwise;
}

static void *report(const call *call, bool applied) {
  nufft_error error = {.size = sizeof error};
  nufft_get_error(&error);
  const char *label = look_up(&call->labels, error.argument, error.argument);
  const char *reason = error.reason;
  if (error.code == NUFFT_ERROR_POINT && isnan(error.limit))
    reason = look_up(&call->reasons, error.argument, reason);
  // The shapes were right when the call was traced.
  bool stale = applied && error.code == NUFFT_ERROR_SIZE;
  char index[24] = "", message[640];
  if (error.index >= 0) (void)snprintf(index, sizeof index, "[%lld]", (long long)error.index);
  (void)snprintf(message, sizeof message, "%s%s%s%s%s", label, index, *label ? " " : "", reason,
                 stale ? "; the plan does not have as many points as when JAX traced this call"
                       : "");
  return fail(call->frame, message);
}

static void *run(const call *call, nufft_handle *bound) {
  const xla_buffers *inputs = &call->frame->inputs, *outputs = &call->frame->outputs;
  nufft_array arrays[NUFFT_MAX_ARRAYS];
  for (int i = 0; i < call->arrays.count; i++) {
    const nufft_parameter *form = &call->arrays.items[i];
    xla_buffer *buffer = i < inputs->count ? inputs->items[i] : outputs->items[i - inputs->count];
    arrays[i] =
        (nufft_array){.name = form->name, .data = buffer->data, .type = (int)form->value.sizes[0]};
    for (; arrays[i].rank < form->count - 1 && arrays[i].rank < NUFFT_MAX_RANK; arrays[i].rank++)
      arrays[i].shape[arrays[i].rank] = form->value.sizes[1 + arrays[i].rank];
  }
  nufft_job job = {.size = sizeof job,
                   .name = call->settings.items[OPERATOR].value.text,
                   .verb = bound ? NUFFT_APPLY : NUFFT_RUN,
                   .parameters = call->parameters.items,
                   .parameter_count = call->parameters.count,
                   .arrays = arrays,
                   .array_count = call->arrays.count};
  int status = nufft_call(&job, bound, &call->opts);
  return status > NUFFT_WARNING_TOLERANCE ? report(call, bound != NULL) : NULL;
}

static void *run_in_slot(const call *call, int64_t number, int64_t serial) {
  slot *slot = slot_find(number);
  if (!slot) return fail(call->frame, "the plan belongs to another process");
  pthread_mutex_lock(&slot->mutex);
  const char *reason = slot_unfit(serial && serial != slot->serial ? NULL : slot, NUFFT_APPLY);
  if (!reason && call->gpu >= 0) slot->xla_gpus |= 1ULL << (call->gpu % 64);
  void *error = reason ? fail(call->frame, reason) : run(call, &slot->bound);
  pthread_mutex_unlock(&slot->mutex);
  return error;
}

static bool read_call(const xla_frame *frame, call *call) {
  const xla_attributes *attributes = &frame->attributes;
  if (attributes->count != 1 || attributes->kinds[0] != XLA_ARRAY_ATTRIBUTE) return false;
  const xla_array *attribute = attributes->items[0];
  if (attribute->type != XLA_INT64) return false;
  const int64_t *words = attribute->data, *end = words + attribute->count;
  parameter_list *lists[] = {&call->settings, &call->parameters, &call->arrays,
                             &call->labels,   &call->reasons,    NULL};
  for (parameter_list **list = lists; *list; list++)
    if (!parameters_unpack(&words, end, *list)) return false;
  if (call->settings.count != SETTING_COUNT) return false;
  call->frame = frame;
  call->opts =
      (nufft_opts){.size = sizeof call->opts, .server = call->settings.items[SERVER].value.text};
  call->gpu = -1;
  return call->arrays.count <= Py_MIN(NUFFT_MAX_ARRAYS, frame->inputs.count + frame->outputs.count);
}

static void *find_stream(call *call) {
  const xla_frame *frame = call->frame;
  xla_stream_query stream = {{sizeof stream, NULL}, frame->context, NULL};
  xla_device_query device = {{sizeof device, NULL}, frame->context, 0};
  void *error = frame->functions->get_stream(&stream);
  if (!error) error = frame->functions->get_device(&device);
  call->opts.stream = stream.stream;
  call->gpu = device.ordinal;
  return error;
}

static void *serve(const xla_frame *frame, bool on_gpu) {
  const xla_question *question = frame->head.extension;
  if (question && question->kind == XLA_ASKS_FOR_METADATA) {
    // XLA 0.1 passes no functions with this question, and accepts only its own version.
    int minor = frame->functions ? Py_MIN(XLA_MINOR, frame->functions->version.minor) : 1;
    question->metadata->version = (xla_version){{sizeof(xla_version), NULL}, XLA_MAJOR, minor};
    question->metadata->traits = 0; // so XLA does not capture the call in a CUDA graph
    return NULL;
  }
  call call;
  if (!read_call(frame, &call))
    return fail(frame, "the custom call was not made by this version of nufftd");
  void *error = on_gpu ? find_stream(&call) : NULL;
  if (error) return error;
  int64_t slot = call.settings.items[SLOT].value.integer;
  if (slot < 0) return run(&call, NULL);
  return run_in_slot(&call, slot, call.settings.items[SERIAL].value.integer);
}

static void *serve_cpu(xla_frame *frame) { return serve(frame, false); }
static void *serve_gpu(xla_frame *frame) { return serve(frame, true); }

PyObject *xla_handlers(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return Py_BuildValue("{sNsN}", "cpu", PyCapsule_New((void *)serve_cpu, NULL, NULL), "CUDA",
                       PyCapsule_New((void *)serve_gpu, NULL, NULL));
}
