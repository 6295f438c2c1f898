// Reads the caller's arrays: NumPy's through the buffer protocol, and the others through DLPack.
// The classes of _libraries.py deal with whatever cannot be used as it is.
#include "client/python/native/module.h"

#include <structmember.h>

// DLPack's DLTensor, with which a capsule called "dltensor" starts. The capsule keeps it alive.
typedef struct dlpack_tensor {
  char *data;
  int32_t device_kind, device, rank;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape, *strides; // NULL strides are those of C order
  uint64_t byte_offset;
} dlpack_tensor;

enum { DLPACK_CPU = 1, DLPACK_CUDA = 2, DLPACK_PINNED = 3, DLPACK_MANAGED = 13 };
enum { DLPACK_INT, DLPACK_UINT, DLPACK_FLOAT, DLPACK_BFLOAT = 4, DLPACK_COMPLEX, DLPACK_BOOL };

static const struct {
  const char *format; // in the buffer protocol, which marks an unaligned array's
  int code, bits, alignment;
} types[NUFFT_INT64] = {
    [NUFFT_FLOAT64] = {"d", DLPACK_FLOAT, 64, 8},
    [NUFFT_FLOAT32] = {"f", DLPACK_FLOAT, 32, 4},
    [NUFFT_FLOAT16] = {"e", DLPACK_FLOAT, 16, 2},
    [NUFFT_BFLOAT16] = {"", DLPACK_BFLOAT, 16, 2},
    [NUFFT_UINT32] = {"I", DLPACK_UINT, 32, 4},
    [NUFFT_UINT64] = {"L", DLPACK_UINT, 64, 8},
    [NUFFT_COMPLEX128] = {"Zd", DLPACK_COMPLEX, 128, 8},
    [NUFFT_COMPLEX64] = {"Zf", DLPACK_COMPLEX, 64, 4},
    [NUFFT_COMPLEX32] = {"", DLPACK_COMPLEX, 32, 2},
    [NUFFT_BCOMPLEX32] = {"", -1, 32, 2},
};

PyTypeObject *array_type;
static PyObject *ndarray_type, *export_name, *outline_name;

// ---- Memory. Each reader gives its bytes if it is dense, and else -1. ----

static int64_t read_buffer(PyObject *exported, bool typed, nufft_array *view) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(exported, &buffer, PyBUF_ND | (typed ? PyBUF_FORMAT : 0)) < 0) return -1;
  view->data = buffer.buf;
  view->rank = Py_MIN(buffer.ndim, NUFFT_MAX_RANK);
  for (int axis = 0; axis < view->rank; axis++) view->shape[axis] = buffer.shape[axis];
  for (int type = 0; typed && view->rank == buffer.ndim && type < NUFFT_INT64; type++)
    if (*buffer.format == *types[type].format && !strcmp(buffer.format, types[type].format))
      view->type = type;
  int64_t bytes = buffer.len;
  PyBuffer_Release(&buffer);
  return bytes;
}

static int64_t read_dlpack(PyObject *exported, nufft_array *view, int *gpu) {
  const dlpack_tensor *tensor = PyCapsule_GetPointer(exported, "dltensor");
  if (!tensor || tensor->rank > NUFFT_MAX_RANK || tensor->lanes != 1) return -1;
  bool on_gpu = tensor->device_kind == DLPACK_CUDA || tensor->device_kind == DLPACK_MANAGED;
  if (!on_gpu && tensor->device_kind != DLPACK_CPU && tensor->device_kind != DLPACK_PINNED)
    return -1;
  *gpu = on_gpu ? tensor->device : -1;
  view->data = tensor->byte_offset ? tensor->data + tensor->byte_offset : tensor->data;
  view->rank = tensor->rank;
  bool dense = true;
  int64_t count = 1;
  for (int axis = tensor->rank - 1; axis >= 0; axis--) {
    view->shape[axis] = tensor->shape[axis];
    dense &= !tensor->strides || tensor->strides[axis] == count || tensor->shape[axis] == 1;
    count *= tensor->shape[axis];
  }
  if (tensor->code <= DLPACK_UINT || tensor->code == DLPACK_BOOL) view->type = NUFFT_INT64;
  for (int type = 0; type < NUFFT_INT64; type++) {
    if (tensor->code != types[type].code || tensor->bits != types[type].bits) continue;
    view->type = type;
    dense &= (uintptr_t)view->data % (uintptr_t)types[type].alignment == 0;
  }
  return dense || !count ? count * tensor->bits / 8 : -1;
}

// ---- Shapes ----

static double count_of(const nufft_array *view) {
  double count = 1;
  for (int axis = 0; axis < view->rank; axis++) count *= (double)view->shape[axis];
  return count;
}

static bool read_shape(const array *self, PyObject *shape, nufft_array *view) {
  Py_ssize_t rank = shape ? PyTuple_Size(shape) : -1;
  if (rank < 0 || rank > NUFFT_MAX_RANK)
    PyErr_Format(PyExc_ValueError, "%U must have at most %d axes", self->label, NUFFT_MAX_RANK);
  for (view->rank = 0; view->rank < rank && !PyErr_Occurred(); view->rank++)
    view->shape[view->rank] = PyLong_AsLongLong(PyTuple_GetItem(shape, view->rank));
  return !PyErr_Occurred();
}

static PyObject *get_shape(PyObject *object, void *unused) {
  (void)unused;
  const nufft_array *view = &((array *)object)->view;
  PyObject *shape = PyTuple_New(view->rank);
  for (int axis = 0; shape && axis < view->rank; axis++)
    PyTuple_SetItem(shape, axis, PyLong_FromLongLong(view->shape[axis]));
  return shape;
}

static int set_shape(PyObject *object, PyObject *shape, void *unused) {
  (void)unused;
  array *self = (array *)object;
  nufft_array view = self->view;
  if (!read_shape(self, shape, &view)) return -1;
  if (count_of(&view) == count_of(&self->view))
    self->view = view;
  else
    PyErr_Format(PyExc_ValueError, "%U cannot take the shape %R", self->label, shape);
  return PyErr_Occurred() ? -1 : 0;
}

// ---- Arrays ----

array *array_new(PyObject *name, PyObject *terms) {
  const char *text = PyUnicode_AsUTF8AndSize(name, NULL);
  array *self = text ? (array *)PyType_GenericAlloc(array_type, 0) : NULL;
  if (!self) return NULL;
  PyObject *label = PyDict_GetItem(terms, name);
  self->name = Py_NewRef(name);
  self->label = Py_NewRef(label ? label : name);
  self->view.name = text;
  self->view.type = self->wanted = self->gpu = -1;
  return self;
}

// An array that cannot be exported is left to its library, which has the better message.
static bool read_argument(array *self) {
  bool is_numpy = (PyObject *)Py_TYPE(self->given) == ndarray_type;
  self->exported = is_numpy
                       ? Py_NewRef(self->given)
                       : PyObject_CallMethodObjArgs(self->library, export_name, self->given, NULL);
  int64_t bytes = -1;
  if (self->exported && self->exported != Py_None)
    bytes = is_numpy ? read_buffer(self->exported, true, &self->view)
                     : read_dlpack(self->exported, &self->view, &self->gpu);
  if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_Exception)) return false;
  PyErr_Clear();
  self->data = Py_NewRef(self->given);
  self->ready = (char)(bytes >= 0 && self->view.type >= 0);
  if (self->view.type >= 0) return true;
  PyObject *outline = PyObject_CallMethodObjArgs(self->library, outline_name, self, NULL);
  PyObject *shape = NULL;
  bool read = outline && PyArg_ParseTuple(outline, "iO", &self->view.type, &shape) &&
              read_shape(self, shape, &self->view);
  Py_XDECREF(outline);
  return read;
}

PyObject *array_wrap(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
  (void)module;
  if (count != 3 || !PyDict_Check(arguments[1]))
    return PyErr_Format(PyExc_TypeError, "wrap takes libraries, a dict of arrays, and terms");
  PyObject *arrays = PyList_New(0), *name = NULL, *given = NULL;
  for (Py_ssize_t place = 0; arrays && PyDict_Next(arguments[1], &place, &name, &given);) {
    array *self = array_new(name, arguments[2]);
    if (self) self->given = Py_NewRef(given);
    if (self) self->library = PyObject_GetItem(arguments[0], (PyObject *)Py_TYPE(given));
    if (!self || !self->library || !read_argument(self) || PyList_Append(arrays, &self->ob_base))
      Py_CLEAR(arrays);
    Py_XDECREF((PyObject *)self);
  }
  return arrays;
}

// The job's shape, and not the memory's, goes to libnufft. So their sizes are compared here.
static PyObject *hold(PyObject *object, PyObject *exported) {
  array *self = (array *)object;
  nufft_array found;
  found.data = NULL;
  self->gpu = -1;
  int64_t bytes = PyCapsule_CheckExact(exported) ? read_dlpack(exported, &found, &self->gpu)
                                                 : read_buffer(exported, false, &found);
  if (PyErr_Occurred()) return NULL;
  if (self->wanted < 0 || self->wanted >= NUFFT_INT64 ||
      8 * (double)bytes != count_of(&self->view) * types[self->wanted].bits)
    return PyErr_Format(PyExc_TypeError, "%U has no dense memory of the right size", self->label);
  Py_XDECREF(self->exported);
  self->exported = Py_NewRef(exported);
  self->view.data = found.data;
  self->view.type = self->wanted;
  self->ready = true;
  Py_RETURN_NONE;
}

static PyObject *drop(PyObject *object, PyObject *unused) {
  (void)unused;
  array *self = (array *)object;
  self->ready = false;
  Py_CLEAR(self->given);
  Py_CLEAR(self->data);
  Py_CLEAR(self->exported);
  Py_RETURN_NONE;
}

static void destroy(PyObject *object) {
  array *self = (array *)object;
  PyObject *owned[] = {self->name,    self->label,  self->given,   self->data,
                       self->library, self->device, self->exported};
  for (size_t i = 0; i < sizeof owned / sizeof(PyObject *); i++) Py_XDECREF(owned[i]);
  module_free(object);
}

#define MEMBER(name, type, flags)                                                                  \
  { #name, type, offsetof(array, name), flags, NULL }

bool array_make_type(void) {
  static PyMemberDef members[] = {MEMBER(name, T_OBJECT, READONLY),
                                  MEMBER(label, T_OBJECT, READONLY),
                                  MEMBER(given, T_OBJECT, READONLY),
                                  MEMBER(data, T_OBJECT, 0),
                                  MEMBER(library, T_OBJECT, 0),
                                  MEMBER(device, T_OBJECT, 0),
                                  MEMBER(wanted, T_INT, READONLY),
                                  MEMBER(gpu, T_INT, READONLY),
                                  MEMBER(ready, T_BOOL, READONLY),
                                  MEMBER(output, T_BOOL, READONLY),
                                  MEMBER(exact, T_BOOL, READONLY),
                                  MEMBER(host, T_BOOL, READONLY),
                                  {"type", T_INT, offsetof(array, view.type), 0, NULL},
                                  {0}};
  static PyGetSetDef properties[] = {{"shape", get_shape, set_shape, NULL, NULL}, {0}};
  static PyMethodDef methods[] = {
      {"hold", hold, METH_O, NULL}, {"drop", drop, METH_NOARGS, NULL}, {0}};
  static PyType_Slot slots[] = {{Py_tp_dealloc, destroy},
                                {Py_tp_members, members},
                                {Py_tp_getset, properties},
                                {Py_tp_methods, methods},
                                {0}};
  static PyType_Spec spec = {"nufftd._native.Array", sizeof(array), 0,
                             Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  PyObject *numpy = PyImport_ImportModule("numpy");
  if (numpy) ndarray_type = PyObject_GetAttrString(numpy, "ndarray");
  Py_XDECREF(numpy);
  if (ndarray_type) export_name = PyUnicode_InternFromString("export");
  if (export_name) outline_name = PyUnicode_InternFromString("outline");
  if (outline_name) array_type = (PyTypeObject *)PyType_FromSpec(&spec);
  return array_type != NULL;
}
