#include "core/engine/last_error.h"

#include "core/base/sized.h"

#include <nufft_core.h>

error_record *last_error(void) {
  static _Thread_local error_record error;
  return &error;
}

const char *nufft_core_last_error(void) { return last_error()->message; }

int nufft_core_get_error(nufft_error *error) { return sized_write_error(error, last_error()); }
