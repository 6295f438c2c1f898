#include "client/compat/codes.h"

#include "client/compat/caller.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#define LABEL "lib" DROPIN_LIBRARY " (nufftd)"

int dropin_refuse(int code, const char *format, ...) {
  char message[640];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fprintf(stderr, LABEL ": error: %s\n", message);
  return code;
}

static int error_code(int status, int argument_code) {
  switch (status) {
  case NUFFT_ERROR_ARGUMENT:
    return argument_code;
  case NUFFT_ERROR_SIZE:
    return argument_code == DROPIN_TOO_MANY_CODE ? argument_code : DROPIN_TOO_LARGE_CODE;
  case NUFFT_ERROR_POINT:
  case NUFFT_ERROR_STATE:
    return DROPIN_BAD_ARGUMENT;
  case NUFFT_ERROR_MEMORY:
    return DROPIN_DOES_NOT_FIT_CODE;
  case NUFFT_ERROR_DEVICE:
    return DROPIN_DEVICE_FAILURE;
  default:
    return DROPIN_OTHER_FAILURE;
  }
}

int dropin_finish(int status, int argument_code) {
  if (status == NUFFT_OK) return 0;
  if (status != NUFFT_WARNING_TOLERANCE)
    return dropin_refuse(error_code(status, argument_code), "%s", nufft_last_error());
  static atomic_flag warned = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&warned))
    fprintf(stderr, LABEL ": warning: %s\n", nufft_last_error());
  return dropin_caller_release()->below_floor_code;
}

int dropin_blame_plan(int type, int dim, const int64_t *modes, int vectors) {
  if (type < 1 || type > 3) return DROPIN_BAD_TYPE;
  if (dim < 1 || dim > 3) return DROPIN_BAD_DIM;
  if (vectors < 1) return DROPIN_BAD_VECTORS;
  for (int axis = 0; type != 3 && modes && axis < dim; axis++)
    if (modes[axis] < 0) return DROPIN_BAD_SIZE;
  return DROPIN_BAD_ARGUMENT;
}

int dropin_blame_points(int64_t points, int64_t targets, int otherwise) {
  if (points > INT32_MAX || targets > INT32_MAX) return DROPIN_TOO_MANY_CODE;
  return points < 0 || targets < 0 ? DROPIN_BAD_POINT_COUNT : otherwise;
}
