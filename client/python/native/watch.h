// Runs Python's signal handlers, and its progress callback, during a call into libnufft.
#ifndef NUFFT_PYTHON_WATCH_H
#define NUFFT_PYTHON_WATCH_H

#include <Python.h>

#include <stdbool.h>

typedef struct watch {
  struct watch *outer; // a handler may make a call of its own
  double next_check;
  PyObject *progress; // NULL if there is none
  double reported;
  PyObject *type, *value, *traceback; // raised by that, or by a signal handler
} watch;

// These two surround a call, and need the GIL. False means that an exception is now set.
void watch_begin(watch *watch, PyObject *progress);
bool watch_end(watch *watch);

// For opts.progress. It does nothing on a thread that has no watch, such as one of XLA's.
int watch_run_handlers(void *context, double fraction);

#endif
