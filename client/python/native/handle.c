// A Python object that owns a slot.
#include "client/python/native/module.h"

PyTypeObject *handle_type;

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  (void)arguments, (void)keywords;
  handle *self = (handle *)PyType_GenericAlloc(type, 0);
  if (self) self->slot = slot_take();
  if (!self || self->slot) return (PyObject *)self;
  Py_DECREF(self);
  return PyErr_NoMemory();
}

static PyObject *give_back(PyObject *object, PyObject *unused) {
  (void)unused;
  slot *slot = ((handle *)object)->slot;
  ((handle *)object)->slot = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  if (slot) slot_give_back(slot);
  PyEval_RestoreThread(thread);
  Py_RETURN_NONE;
}

static void destroy(PyObject *object) {
  Py_DECREF(give_back(object, NULL));
  module_free(object);
}

static PyObject *read_slot(PyObject *object, PyObject *unused) {
  (void)unused;
  const slot *slot = ((handle *)object)->slot;
  if (!slot) return Py_BuildValue("iii", -1, 0, 0);
  return Py_BuildValue("LLK", (long long)slot->number, (long long)slot->serial,
                       (unsigned long long)slot->xla_gpus);
}

bool handle_make_type(void) {
  static PyMethodDef methods[] = {
      {"free", give_back, METH_NOARGS, NULL}, {"slot", read_slot, METH_NOARGS, NULL}, {0}};
  static PyType_Slot slots[] = {
      {Py_tp_new, create}, {Py_tp_dealloc, destroy}, {Py_tp_methods, methods}, {0}};
  static PyType_Spec spec = {"nufftd._native.Handle", sizeof(handle), 0, Py_TPFLAGS_BASETYPE,
                             slots};
  handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
  return handle_type != NULL;
}
