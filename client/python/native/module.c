// nufftd._native. It does the work that every call repeats, and what ctypes, which makes the rarer
// calls, cannot do. This file has its table, and fills libnufft's structs from their own header.
#include "client/python/native/module.h"

#include "client/python/native/array.h"
#include "client/python/native/handle.h"
#include "client/python/native/message.h"
#include "client/python/native/watch.h"

struct module_names names;

PyObject *module_import(const char *module, const char *name) {
  PyObject *imported = PyImport_ImportModule(module);
  PyObject *found = imported ? PyObject_GetAttrString(imported, name) : NULL;
  Py_XDECREF(imported);
  return found;
}

bool module_report(int status, int dim) {
  if (!status) return true;
  PyObject *report = module_import("nufftd._library", "report");
  bool warned = report && module_succeeded(PyObject_CallFunction(report, "ii", status, dim));
  Py_XDECREF(report);
  return warned;
}

void module_free(PyObject *object) {
  PyTypeObject *type = Py_TYPE(object);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
  Py_DECREF(type);
}

static PyObject *last_error(PyObject *module, PyObject *arguments) {
  (void)module;
  int status = 0, dim = 0;
  if (!PyArg_ParseTuple(arguments, "ii", &status, &dim)) return NULL;
  error_record error = message_of_last_call(status, dim);
  return PyUnicode_DecodeUTF8(error.message, (Py_ssize_t)strlen(error.message), "replace");
}

static PyObject *call(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 3 || !PyTuple_Check(arguments[1]))
    return PyErr_Format(PyExc_TypeError, "call takes a function, a tuple and a callback or None");
  watch watch;
  watch_begin(&watch, arguments[2] == Py_None ? NULL : arguments[2]);
  PyObject *status = PyObject_CallObject(arguments[0], arguments[1]);
  if (!watch_end(&watch)) Py_CLEAR(status);
  return status;
}

// The server's name follows the struct in the same bytes object, and so lives as long.
static PyObject *options(PyObject *module, PyObject *arguments) {
  (void)module;
  nufft_opts opts;
  nufft_default_opts(&opts);
  const char *server = NULL;
  PyObject *stream = NULL;
  int interruptible = 0, spread_only = 0;
  if (!PyArg_ParseTuple(arguments, "Opzipdp", &stream, &interruptible, &server, &opts.modeord,
                        &spread_only, &opts.upsampfac, &opts.real))
    return NULL;
  opts.stream = PyLong_AsVoidPtr(stream);
  if (PyErr_Occurred()) return NULL;
  if (spread_only) opts.spread_only = NUFFT_SPREAD_AS_FINUFFT;
  if (interruptible) opts.progress = watch_run_handlers;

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

static PyObject *pack_problem(PyObject *module, PyObject *arguments) {
  (void)module;
  problem p;
  memset(&p, 0, sizeof p); // the padding too, since JAX compares the bytes
  long long points = 0;
  PyObject *eps = NULL, *sizes = NULL, *opts = NULL;
  if (!PyArg_ParseTuple(arguments, "iipiiOLO!S", &p.type, &p.dim, &p.single, &p.sign, &p.vectors,
                        &eps, &points, &PyTuple_Type, &sizes, &opts))
    return NULL;
  p.eps = PyFloat_AsDouble(eps);
  if (PyErr_Occurred()) {
    PyErr_Clear();
    return PyErr_Format(PyExc_TypeError, "eps is %R, but must be a number", eps);
  }
  p.points = points;
  // libnufft refuses more than three dimensions, without reading their sizes.
  for (Py_ssize_t axis = 0, count = PyTuple_Size(sizes); axis < count && axis < 3; axis++)
    p.sizes[axis] = PyLong_AsLongLong(PyTuple_GetItem(sizes, count - 1 - axis));
  if (PyErr_Occurred()) return NULL;

  Py_ssize_t server_bytes = PyBytes_Size(opts) - (Py_ssize_t)sizeof p.opts;
  if (server_bytes < 0) return PyErr_Format(PyExc_TypeError, "the options are too short");
  memcpy(&p.opts, PyBytes_AsString(opts), sizeof p.opts);
  p.opts.server = NULL;
  p.opts.progress = NULL;
  PyObject *result = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)sizeof p + server_bytes);
  if (!result) return NULL;
  char *bytes = memcpy(PyBytes_AsString(result), &p, sizeof p);
  memcpy(bytes + sizeof p, PyBytes_AsString(opts) + sizeof p.opts, (size_t)server_bytes);
  return result;
}

// Making a plan checks its parameters, and does nothing else.
static PyObject *check_problem(PyObject *module, PyObject *bytes) {
  PyObject *type = PyObject_GetAttrString(module, "Handle");
  bool valid = type && module_succeeded(PyObject_CallFunctionObjArgs(type, bytes, NULL));
  Py_XDECREF(type);
  return valid ? Py_NewRef(Py_None) : NULL;
}

#define FAST(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL

static PyMethodDef functions[] = {
    {"call", FAST(call), NULL},
    {"check_problem", check_problem, METH_O, NULL},
    {"is_single", FAST(array_is_single), NULL},
    {"last_error", last_error, METH_VARARGS, NULL},
    {"options", options, METH_VARARGS, NULL},
    {"pack_problem", pack_problem, METH_VARARGS, NULL},
    {"perform", FAST(perform), NULL},
    {"read_coordinates", FAST(array_read_coordinates), NULL},
    {"status", status, METH_O, NULL},
    {"wrap", FAST(array_wrap), NULL},
    {"xla_handlers", xla_handlers, METH_NOARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nufftd._native", .m_size = -1,
                                 .m_methods = functions};

#define INTERN(name)                                                                               \
  names.name = PyUnicode_InternFromString(#name);                                                  \
  if (!names.name) return NULL;

NUFFT_EXPORT PyObject *PyInit__native(void) {
  MODULE_NAMES(INTERN)
  PyObject *module = PyModule_Create(&definition);
  if (module && !(array_add_type(module) && handle_add_type(module))) Py_CLEAR(module);
  return module;
}
