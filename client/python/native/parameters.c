#include "client/python/native/parameters.h"

#include <string.h>

// The value's words follow it. A list starts with its number of entries.
typedef struct entry {
  char name[32];
  int32_t kind, words;
} entry;

enum { ENTRY_WORDS = sizeof(entry) / sizeof(int64_t), MAX_WORDS = 2048 };

// These return the value's kind. They may set an exception.
static int read_number(PyObject *value, int64_t *word) {
  if (PyFloat_Check(value)) {
    memcpy(word, &(double){PyFloat_AsDouble(value)}, sizeof *word);
    return NUFFT_REAL;
  }
  if (!PyLong_Check(value)) {
    PyErr_SetString(PyExc_TypeError, "a parameter is not of a plain type");
    return NUFFT_INTEGER;
  }
  int overflow = 0;
  *word = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow) *word = (int64_t)PyLong_AsUnsignedLongLong(value);
  return overflow ? NUFFT_UNSIGNED : NUFFT_INTEGER;
}

static int read_value(PyObject *value, int64_t *words, Py_ssize_t room, Py_ssize_t *count) {
  Py_ssize_t length = 0;
  const char *text = PyUnicode_Check(value) ? PyUnicode_AsUTF8AndSize(value, &length) : NULL;
  *count = text ? length / 8 + 1 : PyTuple_Check(value) ? PyTuple_Size(value) : 1;
  if (*count > room) {
    PyErr_SetString(PyExc_ValueError, "the parameters are too long");
    return NUFFT_TEXT;
  }
  if (text) {
    words[*count - 1] = 0;
    memcpy(words, text, (size_t)length);
    return NUFFT_TEXT;
  }
  if (!PyTuple_Check(value)) return read_number(value, words);
  for (Py_ssize_t i = 0; i < *count && !PyErr_Occurred(); i++)
    words[i] = PyLong_AsLongLong(PyTuple_GetItem(value, i));
  return NUFFT_SIZES;
}

PyObject *parameters_pack(PyObject *module, PyObject *given) {
  (void)module;
  if (PyDict_Size(given) > MAX_PARAMETERS)
    return PyErr_Format(PyExc_ValueError, "no job has more than %d parameters", MAX_PARAMETERS);
  int64_t words[MAX_WORDS + ENTRY_WORDS];
  words[0] = 0;
  Py_ssize_t used = 1, count = 0, length = 0;
  PyObject *name = NULL, *value = NULL;
  for (Py_ssize_t place = 0; !PyErr_Occurred() && PyDict_Next(given, &place, &name, &value);) {
    const char *text = PyUnicode_AsUTF8AndSize(name, &length);
    if (!text || value == Py_None) continue;
    entry next = {0};
    next.kind =
        read_value(value, words + used + ENTRY_WORDS, MAX_WORDS - used - ENTRY_WORDS, &count);
    next.words = (int32_t)count;
    memcpy(next.name, text, Py_MIN((size_t)length, sizeof next.name - 1));
    memcpy(words + used, &next, sizeof next);
    used += ENTRY_WORDS + count;
    words[0]++;
  }
  return PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize((char *)words, 8 * used);
}

bool parameters_unpack(const int64_t **words, const int64_t *end, parameter_list *list) {
  if (*words >= end || **words < 0 || **words > MAX_PARAMETERS) return false;
  list->count = (int)*(*words)++;
  for (nufft_parameter *item = list->items; item < list->items + list->count; item++) {
    const entry *next = (const entry *)*words;
    const int64_t *value = *words + ENTRY_WORDS;
    if (value > end || next->words < 0 || next->words > end - value) return false;
    *item = nufft_sizes(next->name, next->words, value);
    item->kind = next->kind;
    if (next->kind != NUFFT_SIZES && next->kind != NUFFT_TEXT) item->value.integer = *value;
    *words = value + next->words;
  }
  return true;
}
