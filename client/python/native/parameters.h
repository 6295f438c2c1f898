// A list of parameters as words that hold no pointer, so that XLA can keep it in a compiled
// program. Lists may stand end to end.
#ifndef NUFFT_PYTHON_PARAMETERS_H
#define NUFFT_PYTHON_PARAMETERS_H

#include <Python.h>

#include <nufft_job.h>
#include <stdbool.h>

enum { MAX_PARAMETERS = 64 };

typedef struct parameter_list {
  int count;
  nufft_parameter items[MAX_PARAMETERS];
} parameter_list;

// The words of a dict, as bytes.
PyObject *parameters_pack(PyObject *module, PyObject *given);

// Reads a list that borrows the words, and moves past it. False if there is none. Needs no GIL.
bool parameters_unpack(const int64_t **words, const int64_t *end, parameter_list *list);

#endif
