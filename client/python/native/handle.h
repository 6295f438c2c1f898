// The base of the class in _handle.py: a Python object that owns a plan's slot. That class keeps
// its threads apart, so only XLA's compete for the slot. All of it needs the GIL.
#ifndef NUFFT_PYTHON_HANDLE_H
#define NUFFT_PYTHON_HANDLE_H

#include "client/python/native/module.h"
#include "client/python/native/slot.h"

typedef struct handle {
  PyObject ob_base;
  slot *slot;        // NULL once it is closed
  PyObject *streams; // those that Python has used, by their address
} handle;

bool handle_add_type(PyObject *module);

// NULL, with an exception, if the object is not a Handle or is closed.
handle *handle_cast(PyObject *object);

#endif
