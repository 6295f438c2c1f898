#include "client/python/native/watch.h"

#include "core/base/clock.h"

// A busy thread can keep the interpreter's lock for 5 ms, so a short call never asks for it.
static const double seconds_between_checks = 0.05;

static _Thread_local watch *current;

void watch_begin(watch *watch, PyObject *progress) {
  *watch = (struct watch){.outer = current,
                          .next_check = clock_seconds() + seconds_between_checks,
                          .progress = progress};
  current = watch;
}

bool watch_end(watch *watch) {
  current = watch->outer;
  if (watch->type) PyErr_Restore(watch->type, watch->value, watch->traceback);
  return !watch->type;
}

static bool report_progress(watch *watch, double fraction) {
  watch->reported = fraction;
  PyObject *result = PyObject_CallFunction(watch->progress, "d", fraction);
  Py_XDECREF(result);
  return result != NULL;
}

int watch_run_handlers(void *context, double fraction) {
  (void)context;
  watch *watch = current;
  if (!watch) return 0;
  bool has_news = watch->progress && fraction > watch->reported;
  if (!watch->type && (has_news || clock_seconds() >= watch->next_check)) {
    PyGILState_STATE state = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0 || (has_news && !report_progress(watch, fraction)))
      PyErr_Fetch(&watch->type, &watch->value, &watch->traceback);
    PyGILState_Release(state);
    watch->next_check = clock_seconds() + seconds_between_checks;
  }
  return watch->type != NULL;
}
