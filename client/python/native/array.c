#include "client/python/native/array.h"

#include <structmember.h>

static const char common_characters[] = "fdFD";
enum { COMMON_TYPES = 4 };

static PyObject *array_type, *ndarray_type;
static PyObject *common_dtypes[COMMON_TYPES];
static PyObject *descriptions; // _arrays.describe of each type that has been passed

// ---- Small readers. Each takes over a reference, which is NULL after an error. ----

// 1, 0, or -1 after an error.
static int truth(PyObject *value) {
  int result = value ? PyObject_IsTrue(value) : -1;
  Py_XDECREF(value);
  return result;
}

static bool read_int(PyObject *value, int *number) {
  *number = value ? (int)PyLong_AsLong(value) : -1;
  Py_XDECREF(value);
  return *number != -1 || !PyErr_Occurred();
}

static bool read_pointer(PyObject *value, void **pointer) {
  *pointer = value ? PyLong_AsVoidPtr(value) : NULL;
  Py_XDECREF(value);
  return *pointer || !PyErr_Occurred();
}

static PyObject *attribute_of(PyObject *value, PyObject *name) {
  PyObject *result = value ? PyObject_GetAttr(value, name) : NULL;
  Py_XDECREF(value);
  return result;
}

static PyObject *ask(PyObject *object, PyObject *method) {
  return PyObject_CallMethodObjArgs(object, method, NULL);
}

// ---- Reading an argument ----

static bool read_torch_device(array *self) {
  int requires_grad = truth(PyObject_GetAttr(self->data, names.requires_grad));
  if (requires_grad < 0 || (requires_grad && !module_succeeded(PyObject_CallMethod(
                                                 &self->ob_base, "check_gradient", NULL))))
    return false;
  int on_gpu = truth(PyObject_GetAttr(self->data, names.is_cuda));
  if (on_gpu) return on_gpu > 0 && read_int(ask(self->data, names.get_device), &self->gpu);
  int on_cpu = truth(PyObject_GetAttr(self->data, names.is_cpu));
  if (on_cpu) return on_cpu > 0;
  PyObject *device = PyObject_GetAttrString(self->data, "device");
  if (device)
    PyErr_Format(PyExc_TypeError, "%U is on %S, but must be on the CPU or a CUDA device",
                 self->name, device);
  Py_XDECREF(device);
  return false;
}

static bool read_device(array *self) {
  if (self->library == ARRAY_TORCH) return read_torch_device(self);
  if (self->library != ARRAY_CUPY) return true;
  PyObject *memory = PyObject_GetAttr(self->data, names.data);
  return read_int(attribute_of(memory, names.device_id), &self->gpu);
}

static bool read_shape(array *self) {
  PyObject *shape = PyObject_GetAttr(self->data, names.shape);
  // PyTorch's is a subclass of tuple.
  self->shape = shape ? PyTuple_GetSlice(shape, 0, PY_SSIZE_T_MAX) : NULL;
  Py_XDECREF(shape);
  return self->shape != NULL;
}

// `own_types` has the library's objects for the common types.
static bool read_dtype(array *self, PyObject *own_types) {
  PyObject *own = PyObject_GetAttr(self->data, names.dtype);
  if (!own) return false;
  for (int i = 0; i < COMMON_TYPES && !self->common; i++) {
    if (own != PyTuple_GetItem(own_types, i)) continue;
    self->common = common_characters[i];
    self->dtype = Py_NewRef(common_dtypes[i]);
  }
  if (!self->common) self->dtype = PyObject_CallMethod(&self->ob_base, "interpret", "(O)", own);
  Py_DECREF(own);
  if (!self->dtype) return false;

  Py_UCS4 character = (Py_UCS4)self->common;
  if (!character) {
    PyObject *text = PyObject_GetAttrString(self->dtype, "char");
    if (!text) return false;
    character = PyUnicode_ReadChar(text, 0);
    Py_DECREF(text);
  }
  self->is_single = character == 'e' || character == 'f' || character == 'F';
  self->is_complex = character == 'F' || character == 'D' || character == 'G';
  return true;
}

// Borrowed: the subclass of Array, the array_library and the library's common types.
static PyObject *describe(PyObject *type) {
  PyObject *found = PyDict_GetItem(descriptions, type);
  if (found) return found;
  PyObject *function = module_import("nufftd._arrays", "describe");
  found = function ? PyObject_CallFunctionObjArgs(function, type, NULL) : NULL;
  bool kept = found && PyDict_SetItem(descriptions, type, found) == 0;
  Py_XDECREF(function);
  Py_XDECREF(found);
  return kept ? found : NULL;
}

static array *wrap(PyObject *name, PyObject *given) {
  PyObject *type = (PyObject *)Py_TYPE(given), *description = describe(type);
  if (!description) return NULL;
  array *self = (array *)PyType_GenericAlloc((PyTypeObject *)PyTuple_GetItem(description, 0), 0);
  if (!self) return NULL;
  Py_INCREF(description); // another thread may replace it
  self->name = Py_NewRef(name);
  self->given = Py_NewRef(given);
  self->gpu = -1;
  self->library = (array_library)PyLong_AsLong(PyTuple_GetItem(description, 1));
  bool foreign = self->library == ARRAY_HOST && type != ndarray_type;
  self->data = foreign ? PyObject_CallMethod(&self->ob_base, "adopt", NULL) : Py_NewRef(given);
  if (!self->data || !read_device(self) || !read_shape(self) ||
      !read_dtype(self, PyTuple_GetItem(description, 2)))
    Py_CLEAR(self);
  Py_DECREF(description);
  return self;
}

// ---- Addresses ----

static bool host_address(PyObject *data, void **address) {
  Py_buffer view;
  if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0) return false;
  *address = view.buf;
  PyBuffer_Release(&view);
  return true;
}

bool array_address_like(array *model, PyObject *data, void **address) {
  switch (model->library) {
  case ARRAY_HOST:
    return host_address(data, address);
  case ARRAY_CUPY:
    return read_pointer(attribute_of(PyObject_GetAttr(data, names.data), names.ptr), address);
  case ARRAY_TORCH:
    return read_pointer(ask(data, names.data_ptr), address);
  default:
    return read_pointer(PyObject_CallMethod(&model->ob_base, "pointer", "(O)", data), address);
  }
}

// Finds the address of an array of a common type, if it needs no copy. As `truth`.
static int address_as_it_is(array *self, void **address) {
  int dense = 0;
  if (self->library == ARRAY_HOST) {
    if (host_address(self->data, address))
      return (uintptr_t)*address % (self->is_single ? sizeof(float) : sizeof(double)) == 0;
    PyErr_Clear(); // it has strides
  } else if (self->library == ARRAY_CUPY) {
    dense = truth(PyObject_GetAttr(self->data, names._c_contiguous)); // `flags` builds an object
  } else if (self->library == ARRAY_TORCH) {
    // A conjugate or negative view has the bytes of the tensor that it came from.
    int lazy = truth(ask(self->data, names.is_neg));
    if (!lazy && self->is_complex) lazy = truth(ask(self->data, names.is_conj));
    dense = lazy ? -(lazy < 0) : truth(ask(self->data, names.is_contiguous));
  }
  return dense <= 0 ? dense : array_address_like(self, self->data, address) ? 1 : -1;
}

bool array_address(array *array, PyObject *dtype, void **address) {
  int found = array->common && dtype == array->dtype ? address_as_it_is(array, address) : 0;
  if (found) return found > 0;
  PyObject *dense = PyObject_CallMethodObjArgs(&array->ob_base, names.convert, dtype, NULL);
  if (!dense) return false;
  Py_DECREF(array->data);
  array->data = dense;
  array->common = 0; // `dtype` still describes what was given
  return array_address_like(array, dense, address);
}

// ---- What Python sees ----

array *array_cast(PyObject *object) {
  if (object && PyObject_TypeCheck(object, (PyTypeObject *)array_type)) return (array *)object;
  PyErr_SetString(PyExc_TypeError, "expected an Array");
  return NULL;
}

PyObject *array_wrap(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 2 || !PyUnicode_Check(arguments[0]))
    return PyErr_Format(PyExc_TypeError, "wrap takes a name and an array");
  return (PyObject *)wrap(arguments[0], arguments[1]);
}

static bool check_coordinates(const array *self, const array *first) {
  if (self->is_complex) {
    PyErr_Format(PyExc_TypeError, "%U is %S, but coordinates must be real", self->name,
                 self->dtype);
    return false;
  }
  bool is_vector = PyTuple_Size(self->shape) == 1;
  int same = is_vector ? PyObject_RichCompareBool(self->shape, first->shape, Py_EQ) : 0;
  if (same) return same > 0;
  PyObject *error = module_import("nufftd._errors", "ArgumentError");
  if (error && !is_vector)
    PyErr_Format(error, "%U has shape %S, but must be a vector", self->name, self->shape);
  else if (error)
    PyErr_Format(error, "%U has %S entries, but %U has %S", self->name,
                 PyTuple_GetItem(self->shape, 0), first->name, PyTuple_GetItem(first->shape, 0));
  Py_XDECREF(error);
  return false;
}

PyObject *array_read_coordinates(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 2 || !PyTuple_Check(arguments[1]))
    return PyErr_Format(PyExc_TypeError, "read_coordinates takes letters and a tuple");
  Py_ssize_t dim = PyTuple_Size(arguments[1]);
  PyObject *arrays = PyList_New(dim);
  const array *first = NULL;
  for (Py_ssize_t axis = 0; arrays && axis < dim; axis++) {
    PyObject *name = PySequence_GetItem(arguments[0], axis);
    array *made = name ? wrap(name, PyTuple_GetItem(arguments[1], axis)) : NULL;
    Py_XDECREF(name);
    if (made) PyList_SetItem(arrays, dim - 1 - axis, &made->ob_base);
    if (!first) first = made;
    if (!made || !check_coordinates(made, first)) Py_CLEAR(arrays);
  }
  return arrays;
}

PyObject *array_is_single(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  for (Py_ssize_t i = 0; i < count; i++) {
    const array *next = array_cast(arguments[i]);
    if (!next) return NULL;
    if (!next->is_single) Py_RETURN_FALSE;
  }
  Py_RETURN_TRUE;
}

static void destroy(PyObject *object) {
  array *self = (array *)object;
  Py_XDECREF(self->name);
  Py_XDECREF(self->given);
  Py_XDECREF(self->data);
  Py_XDECREF(self->shape);
  Py_XDECREF(self->dtype);
  module_free(object);
}

static PyMemberDef members[] = {
    {"name", T_OBJECT_EX, offsetof(array, name), READONLY, NULL},
    {"given", T_OBJECT_EX, offsetof(array, given), 0, NULL},
    {"data", T_OBJECT_EX, offsetof(array, data), 0, NULL},
    {"shape", T_OBJECT_EX, offsetof(array, shape), READONLY, NULL},
    {"dtype", T_OBJECT_EX, offsetof(array, dtype), READONLY, NULL},
    {"gpu", T_INT, offsetof(array, gpu), 0, NULL},
    {0},
};

bool array_add_type(PyObject *module) {
  static PyType_Slot slots[] = {{Py_tp_dealloc, destroy}, {Py_tp_members, members}, {0}};
  static PyType_Spec spec = {"nufftd._native.Array", sizeof(array), 0,
                             Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  PyObject *make_dtype = module_import("numpy", "dtype");
  bool made = make_dtype != NULL;
  for (int i = 0; i < COMMON_TYPES && made; i++) {
    common_dtypes[i] = PyObject_CallFunction(make_dtype, "C", common_characters[i]);
    made = common_dtypes[i] != NULL;
  }
  Py_XDECREF(make_dtype);
  if (made) ndarray_type = module_import("numpy", "ndarray");
  if (ndarray_type) descriptions = PyDict_New();
  if (descriptions) array_type = PyType_FromSpec(&spec);
  return array_type && PyModule_AddObjectRef(module, "Array", array_type) == 0;
}
