// The base of the classes in _arrays.py. What every call does with an argument is here; those
// classes have what is rare, or is one call to the array's library. All of it needs the GIL.
#ifndef NUFFT_PYTHON_ARRAY_H
#define NUFFT_PYTHON_ARRAY_H

#include "client/python/native/module.h"

typedef enum array_library { ARRAY_HOST, ARRAY_CUPY, ARRAY_TORCH, ARRAY_JAX } array_library;

typedef struct array {
  PyObject ob_base;
  PyObject *name, *given, *data, *shape, *dtype;
  int gpu; // -1 for the host
  array_library library;
  char common; // NumPy's character if the elements are f, d, F or D, and otherwise 0
  bool is_single, is_complex;
} array;

bool array_add_type(PyObject *module);

// NULL, with an exception, if the object is not an Array.
array *array_cast(PyObject *object);

// Where the elements are, in C order and of this type. `data` becomes a copy if it must.
bool array_address(array *array, PyObject *dtype, void **address);

// The same for `data`, which is dense and of the model's library.
bool array_address_like(array *model, PyObject *data, void **address);

PyObject *array_wrap(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *array_read_coordinates(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *array_is_single(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
