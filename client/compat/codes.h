// Turns libnufft's statuses into the return codes of FINUFFT and cuFINUFFT, and prints the cause,
// because their wrappers show only the number. Any thread may call these functions.
#ifndef NUFFT_COMPAT_CODES_H
#define NUFFT_COMPAT_CODES_H

#include <nufft.h>

// The values are FINUFFT's.
enum {
  DROPIN_BAD_UPSAMPFAC = 7,
  DROPIN_BAD_HORNER_UPSAMPFAC = 8,
  DROPIN_BAD_VECTORS = 9,
  DROPIN_BAD_TYPE = 10,
  DROPIN_NO_MEMORY = 11,
  DROPIN_BAD_DIM = 12,
  DROPIN_BAD_SPREAD_THREAD = 13,
  DROPIN_BAD_SIZE = 14,
  DROPIN_DEVICE_FAILURE = 15,
  DROPIN_BAD_PLAN = 16,
  DROPIN_BAD_POINT_COUNT = 20,
  DROPIN_BAD_ARGUMENT = 21,
  DROPIN_BAD_LOCKS = 22,
  DROPIN_BAD_FORMULA = 24,
  DROPIN_OTHER_FAILURE = 25,
  DROPIN_BAD_TOLERANCE = 26,
};

// Prints the message and returns the code.
__attribute__((format(printf, 2, 3))) int dropin_refuse(int code, const char *format, ...);

// The code for the status of this thread's last libnufft call. libnufft has one status for all bad
// arguments, where FINUFFT has several: `argument_code` is the one to use.
int dropin_finish(int status, int argument_code);

// The argument code for a plan's parameters. `modes` may be NULL.
int dropin_blame_plan(int type, int dim, const int64_t *modes, int vectors);

// The argument code for the counts of points and targets; `otherwise` if they are sound.
int dropin_blame_points(int64_t points, int64_t targets, int otherwise);

#endif
