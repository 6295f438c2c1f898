// What every call does with its arrays: their addresses, the result, the stream and the call
// itself.
#include "client/python/native/array.h"
#include "client/python/native/handle.h"
#include "client/python/native/watch.h"

// A plan keeps alive the streams that it has used, up to this many.
enum { MOST_STREAMS = 64 };

typedef struct call {
  PyObject *action, *dtypes;
  handle *plan; // or NULL
  Py_ssize_t count;
  array *inputs[PROBLEM_MAX_INPUTS];
  void *addresses[PROBLEM_MAX_INPUTS], *target;
  array *output;    // the caller's `out`, or else the input whose kind the result has, or NULL
  array *leader;    // the array whose stream the work goes on, or NULL
  bool must_wait;   // for the work, since some array's library would not
  PyObject *stream; // owned; as in _cuda.py
  void *stream_handle;
} call;

static array *find_model(const call *call) {
  for (Py_ssize_t i = 0; i < call->count; i++)
    if (call->inputs[i]->library != ARRAY_HOST) return call->inputs[i];
  return call->inputs[0];
}

static bool suits_xla(const call *call) {
  if (call->output->library != ARRAY_JAX || PyCallable_Check(call->action)) return false;
  for (Py_ssize_t i = 0; i < call->count; i++)
    if (call->inputs[i]->library == ARRAY_CUPY || call->inputs[i]->library == ARRAY_TORCH)
      return false;
  return true;
}

static bool locate_inputs(call *call) {
  Py_ssize_t last = PyTuple_Size(call->dtypes) - 1;
  for (Py_ssize_t i = 0; i < call->count; i++) {
    PyObject *dtype = PyTuple_GetItem(call->dtypes, i < last ? i + 1 : last);
    if (!dtype || !array_address(call->inputs[i], dtype, &call->addresses[i])) return false;
  }
  return true;
}

static bool wait_for(array *array) {
  return module_succeeded(PyObject_CallMethod(&array->ob_base, "wait", NULL));
}

// The first array on a GPU leads. One that is not ordered on the same stream is waited for.
static bool find_stream(call *call) {
  for (Py_ssize_t i = -1; i < call->count; i++) {
    array *next = i < 0 ? call->output : call->inputs[i];
    if (!next || next->gpu < 0) continue;
    if (!call->leader) call->leader = next;
    bool differs = next->library != call->leader->library || next->gpu != call->leader->gpu;
    if (differs && !wait_for(next)) return false;
    call->must_wait |= differs || next->library == ARRAY_JAX;
  }
  if (!call->leader) return true;
  call->stream = PyObject_CallMethodObjArgs(&call->leader->ob_base, names.stream, NULL);
  PyObject *number = call->stream ? PyTuple_GetItem(call->stream, 1) : NULL;
  if (!number) return false;
  call->stream_handle = PyLong_AsVoidPtr(number);
  return !PyErr_Occurred() &&
         (!call->plan || PyDict_SetItem(call->plan->streams, number, call->stream) == 0);
}

static bool run_one_shot(const call *call) {
  problem problem;
  if (!problem_read(PyBytes_AsString(call->action), (size_t)PyBytes_Size(call->action), &problem) ||
      call->count != problem_input_count(&problem)) {
    PyErr_SetString(PyExc_TypeError, "the arrays are not those of the problem");
    return false;
  }
  problem.opts.stream = call->stream_handle;
  if (!call->leader) problem.opts.progress = watch_run_handlers;
  watch watch;
  watch_begin(&watch, NULL);
  PyThreadState *thread = PyEval_SaveThread();
  int status = problem_run(&problem, call->addresses, call->target);
  PyEval_RestoreThread(thread);
  return watch_end(&watch) && module_report(status, problem.dim);
}

static bool run_plan(const call *call) {
  slot *slot = call->plan->slot;
  slot_verb verb = (slot_verb)PyLong_AsLong(call->action);
  watch watch;
  watch_begin(&watch, NULL);
  PyThreadState *thread = PyEval_SaveThread();
  pthread_mutex_lock(&slot->mutex);
  int status = slot_run(slot, verb, call->addresses[0], call->target, call->stream_handle);
  pthread_mutex_unlock(&slot->mutex);
  PyEval_RestoreThread(thread);
  return watch_end(&watch) && module_report(status, slot->dim);
}

static bool run_function(const call *call) {
  slot *slot = call->plan ? call->plan->slot : NULL;
  PyObject *arguments = PyTuple_New(2 + call->count);
  if (!arguments) return false;
  if (slot)
    PyTuple_SetItem(arguments, 0, PyLong_FromVoidPtr(slot->plan));
  else
    PyTuple_SetItem(arguments, 0,
                    call->leader ? PyLong_FromVoidPtr(call->stream_handle) : Py_NewRef(Py_None));
  PyTuple_SetItem(arguments, 1, PyLong_FromVoidPtr(call->target));
  for (Py_ssize_t i = 0; i < call->count; i++)
    PyTuple_SetItem(arguments, 2 + i, PyLong_FromVoidPtr(call->addresses[i]));
  if (slot) {
    PyThreadState *thread = PyEval_SaveThread();
    pthread_mutex_lock(&slot->mutex);
    PyEval_RestoreThread(thread);
    slot_set_stream(slot, call->stream_handle);
  }
  bool ran = !PyErr_Occurred() && module_succeeded(PyObject_CallObject(call->action, arguments));
  if (slot) pthread_mutex_unlock(&slot->mutex);
  Py_DECREF(arguments);
  return ran;
}

static bool run(call *call) {
  bool ran = find_stream(call);
  if (ran && PyBytes_Check(call->action))
    ran = run_one_shot(call);
  else if (ran)
    ran = call->plan && PyLong_Check(call->action) ? run_plan(call) : run_function(call);
  if (ran && call->must_wait) ran = wait_for(call->leader);
  if (ran && call->plan && call->stream && PyDict_Size(call->plan->streams) > MOST_STREAMS)
    ran = module_succeeded(
        PyObject_CallMethod(&call->plan->ob_base, "forget_streams", "(O)", call->stream));
  Py_CLEAR(call->stream);
  return ran;
}

static PyObject *run_into_new(call *call, PyObject *shape, PyObject *dtype) {
  PyObject *result =
      PyObject_CallMethodObjArgs(&call->output->ob_base, names.allocate, shape, dtype, NULL);
  if (result && !(array_address_like(call->output, result, &call->target) && run(call)))
    Py_CLEAR(result);
  return result;
}

static PyObject *run_into_out(call *call, PyObject *dtype) {
  array *out = call->output;
  PyObject *original = Py_NewRef(out->data); // `data` may become a dense copy
  bool filled = array_address(out, dtype, &call->target) && run(call) &&
                (out->data == original || PyObject_SetItem(original, Py_Ellipsis, out->data) == 0);
  Py_DECREF(original);
  return filled ? Py_NewRef(out->given) : NULL;
}

PyObject *perform(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count < 4 || count > 5 || !PyList_Check(arguments[1]) ||
      PyList_Size(arguments[1]) > PROBLEM_MAX_INPUTS)
    return PyErr_Format(PyExc_TypeError, "perform takes an action, arrays, types and a result");
  PyObject *inputs = arguments[1], *result = arguments[3];
  call call = {.action = arguments[0], .dtypes = arguments[2], .count = PyList_Size(inputs)};
  PyObject *dtype = PyTuple_GetItem(call.dtypes, 0);
  if (!dtype || (count == 5 && !(call.plan = handle_cast(arguments[4])))) return NULL;
  for (Py_ssize_t i = 0; i < call.count; i++)
    if (!(call.inputs[i] = array_cast(PyList_GetItem(inputs, i)))) return NULL;

  if (result == Py_None) return locate_inputs(&call) && run(&call) ? Py_NewRef(Py_None) : NULL;
  if (!PyTuple_Check(result) || !call.count) {
    call.output = array_cast(result);
    return call.output && locate_inputs(&call) ? run_into_out(&call, dtype) : NULL;
  }
  call.output = find_model(&call);
  if (suits_xla(&call))
    return PyObject_CallMethodObjArgs(&call.output->ob_base, names.queue, call.action, inputs,
                                      call.dtypes, result, call.plan, NULL);
  return locate_inputs(&call) ? run_into_new(&call, result, dtype) : NULL;
}
