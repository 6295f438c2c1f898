// What the files of nufftd._native share. _native.pyi describes what Python sees of them.
#ifndef NUFFT_PYTHON_MODULE_H
#define NUFFT_PYTHON_MODULE_H

#include <Python.h>

#include <stdbool.h>

// Attributes that every call looks up, as interned strings.
// clang-format off
#define MODULE_NAMES(NAME)                                                                         \
  NAME(_c_contiguous) NAME(allocate) NAME(convert) NAME(data) NAME(data_ptr) NAME(device_id)       \
  NAME(dtype) NAME(get_device) NAME(is_conj) NAME(is_contiguous) NAME(is_cpu) NAME(is_cuda)        \
  NAME(is_neg) NAME(ptr) NAME(queue) NAME(requires_grad) NAME(shape) NAME(stream)
// clang-format on

#define MODULE_FIELD(name) PyObject *name;
extern struct module_names { MODULE_NAMES(MODULE_FIELD) } names;

// A new reference to an attribute of a module, such as "nufftd._errors". Too slow for every call.
PyObject *module_import(const char *module, const char *name);

// Raises, or warns of, a nonzero status of libnufft's. False if an exception is now set.
bool module_report(int status, int dim);

// Drops the result of a call to Python. False if that failed.
static inline bool module_succeeded(PyObject *result) {
  Py_XDECREF(result);
  return result != NULL;
}

// The end of the tp_dealloc of a type here.
void module_free(PyObject *object);

PyObject *perform(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *xla_handlers(PyObject *module, PyObject *unused);

#endif
