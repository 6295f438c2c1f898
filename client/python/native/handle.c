#include "client/python/native/handle.h"

#include "client/python/native/watch.h"

#include <structmember.h>

static PyObject *handle_type;

handle *handle_cast(PyObject *object) {
  bool is_handle = PyObject_TypeCheck(object, (PyTypeObject *)handle_type);
  if (is_handle && ((handle *)object)->slot) return (handle *)object;
  PyObject *error = module_import("nufftd._errors", "StateError");
  if (error) PyErr_SetString(error, "the plan is closed");
  Py_XDECREF(error);
  return NULL;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  (void)keywords;
  PyObject *bytes = NULL;
  if (!PyArg_ParseTuple(arguments, "S", &bytes)) return NULL;
  problem problem;
  if (!problem_read(PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes), &problem))
    return PyErr_Format(PyExc_TypeError, "a Handle takes the bytes of a problem");
  problem.opts.progress = watch_run_handlers;
  handle *self = (handle *)PyType_GenericAlloc(type, 0);
  if (!self) return NULL;
  self->streams = PyDict_New();
  if (self->streams) self->slot = slot_take();
  if (!self->slot) {
    Py_DECREF(self);
    return PyErr_NoMemory();
  }
  if (!module_report(slot_fill(self->slot, &problem), problem.dim)) Py_CLEAR(self);
  return (PyObject *)self;
}

static void give_back(handle *self) {
  slot *slot = self->slot;
  if (!slot) return;
  self->slot = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  slot_give_back(slot);
  PyEval_RestoreThread(thread);
}

static void destroy(PyObject *object) {
  give_back((handle *)object);
  Py_XDECREF(((handle *)object)->streams);
  module_free(object);
}

static PyObject *free_plan(PyObject *object, PyObject *unused) {
  (void)unused;
  give_back((handle *)object);
  Py_RETURN_NONE;
}

static PyObject *identify(PyObject *object, PyObject *unused) {
  (void)unused;
  const handle *self = handle_cast(object);
  if (!self) return NULL;
  return Py_BuildValue("LL", (long long)self->slot->number, (long long)self->slot->serial);
}

static PyObject *set_bytes(PyObject *object, PyObject *arguments) {
  const handle *self = handle_cast(object);
  if (!self || !PyArg_ParseTuple(arguments, "LL", &self->slot->c_bytes, &self->slot->f_bytes))
    return NULL;
  Py_RETURN_NONE;
}

static PyObject *xla_gpus(PyObject *object, PyObject *unused) {
  (void)unused;
  const slot *slot = ((handle *)object)->slot;
  return PyLong_FromUnsignedLongLong(slot ? slot->xla_gpus : 0);
}

bool handle_add_type(PyObject *module) {
  static PyMethodDef methods[] = {
      {"free", free_plan, METH_NOARGS, NULL},
      {"identify", identify, METH_NOARGS, NULL},
      {"set_bytes", set_bytes, METH_VARARGS, NULL},
      {"xla_gpus", xla_gpus, METH_NOARGS, NULL},
      {0},
  };
  static PyMemberDef members[] = {
      {"streams", T_OBJECT_EX, offsetof(handle, streams), READONLY, NULL}, {0}};
  static PyType_Slot slots[] = {{Py_tp_new, create},
                                {Py_tp_dealloc, destroy},
                                {Py_tp_methods, methods},
                                {Py_tp_members, members},
                                {0}};
  static PyType_Spec spec = {"nufftd._native.Handle", sizeof(handle), 0, Py_TPFLAGS_BASETYPE,
                             slots};
  handle_type = PyType_FromSpec(&spec);
  return handle_type && PyModule_AddObjectRef(module, "Handle", handle_type) == 0;
}
