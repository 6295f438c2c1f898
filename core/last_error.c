#include "core/last_error.h"

#include <nufft_core.h>

job_error *last_error(void) {
  static _Thread_local job_error error;
  return &error;
}

const char *nufft_core_last_error(void) { return last_error()->message; }
