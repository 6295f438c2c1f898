// nufftd._native: the few things that ctypes, which makes the calls, cannot do. It fills libnufft's
// structs from their own header, and runs Python's signal handlers and progress callback during
// a call.
#include <Python.h>

#include "core/job/clock.h"

#include <nufft.h>
#include <stdbool.h>

// A busy thread can keep the interpreter's lock for 5 ms, so a short call never asks for it.
static const double seconds_between_checks = 0.05;

typedef struct watch {
  double next_check;
  PyObject *progress; // NULL if there is none
  double reported;
  PyObject *type, *value, *traceback; // raised by that, or by a signal handler
} watch;

// Of this thread's call. A handler may make a call of its own.
static _Thread_local watch current;

static bool report_progress(double fraction) {
  current.reported = fraction;
  PyObject *result = PyObject_CallFunction(current.progress, "d", fraction);
  Py_XDECREF(result);
  return result != NULL;
}

static int run_handlers(void *context, double fraction) {
  (void)context;
  bool has_news = current.progress && fraction > current.reported;
  if (!current.type && (has_news || job_clock() >= current.next_check)) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0 || (has_news && !report_progress(fraction)))
      PyErr_Fetch(&current.type, &current.value, &current.traceback);
    PyGILState_Release(state);
    current.next_check = job_clock() + seconds_between_checks;
  }
  return current.type != NULL;
}

static PyObject *call(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 3 || !PyTuple_Check(arguments[1]))
    return PyErr_Format(PyExc_TypeError, "call takes a function, a tuple and a callback or None");
  watch outer = current;
  current = (watch){.next_check = job_clock() + seconds_between_checks,
                    .progress = arguments[2] == Py_None ? NULL : arguments[2]};
  PyObject *status = PyObject_CallObject(arguments[0], arguments[1]);
  watch own = current;
  current = outer;
  if (!own.type) return status;
  Py_XDECREF(status);
  PyErr_Restore(own.type, own.value, own.traceback);
  return NULL;
}

static PyObject *address(PyObject *module, PyObject *array) {
  (void)module;
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_SIMPLE) < 0) return NULL;
  PyObject *result = PyLong_FromVoidPtr(view.buf);
  PyBuffer_Release(&view);
  return result;
}

// The server's name follows the struct in the same bytes object, and so lives as long.
static PyObject *options(PyObject *module, PyObject *arguments) {
  (void)module;
  nufft_opts opts;
  nufft_default_opts(&opts);
  const char *server = NULL;
  PyObject *stream = NULL;
  int interruptible = 0, spread_only = 0;
  if (!PyArg_ParseTuple(arguments, "Opzipd", &stream, &interruptible, &server, &opts.modeord,
                        &spread_only, &opts.upsampfac))
    return NULL;
  opts.stream = PyLong_AsVoidPtr(stream);
  if (PyErr_Occurred()) return NULL;
  if (spread_only) opts.spread_only = NUFFT_SPREAD_AS_FINUFFT;
  if (interruptible) opts.progress = run_handlers;

  size_t server_bytes = server ? strlen(server) + 1 : 0;
  PyObject *result = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(sizeof opts + server_bytes));
  if (!result) return NULL;
  char *bytes = PyBytes_AsString(result);
  if (server) opts.server = memcpy(bytes + sizeof opts, server, server_bytes);
  memcpy(bytes, &opts, sizeof opts);
  return result;
}

static PyObject *status(PyObject *module, PyObject *opts) {
  (void)module;
  const void *bytes = PyBytes_AsString(opts);
  if (!bytes) return NULL;
  nufft_status found = {.size = sizeof found};
  PyThreadState *thread = PyEval_SaveThread();
  int code = nufft_get_status(bytes, &found);
  PyEval_RestoreThread(thread);
  return Py_BuildValue("i(sssssL)", code, found.server, found.chosen_by, found.version,
                       found.device, found.description, (long long)found.jobs_done);
}

static PyMethodDef functions[] = {
    {"address", address, METH_O, NULL},
    {"call", (PyCFunction)(void (*)(void))call, METH_FASTCALL, NULL},
    {"options", options, METH_VARARGS, NULL},
    {"status", status, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nufftd._native",
                                 .m_methods = functions};

NUFFT_EXPORT PyObject *PyInit__native(void) { return PyModuleDef_Init(&definition); }
