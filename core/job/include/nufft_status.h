/* Constants shared by <nufft.h>, <nufft_core.h> and the wire protocol. The values are fixed. */
#ifndef NUFFT_STATUS_H
#define NUFFT_STATUS_H

#define NUFFT_EXPORT __attribute__((visibility("default")))

enum {
  NUFFT_OK = 0,
  /* The tolerance is below the precision's floor. The transform ran, at the floor. From a solve:
   * it did not converge, and gave its last iterate. */
  NUFFT_WARNING_TOLERANCE = 1,

  /* The caller's mistakes. */
  NUFFT_ERROR_ARGUMENT = 2, /* a parameter is out of range, or a pointer is NULL */
  NUFFT_ERROR_SIZE = 3,     /* a count is past a limit, or an array has the wrong size or type */
  NUFFT_ERROR_POINT = 4,    /* a coordinate is not finite, or too large to keep the tolerance */
  NUFFT_ERROR_STATE = 5,    /* the plan has no points, or no workspace */

  /* The machine's limits and faults. */
  NUFFT_ERROR_MEMORY = 6,     /* the job needs more memory than there is */
  NUFFT_ERROR_DEVICE = 7,     /* the device cannot be used, or failed */
  NUFFT_ERROR_CONNECTION = 8, /* the server cannot be reached, or stopped answering */
  NUFFT_ERROR_PROTOCOL = 9,   /* a message is malformed, or of another protocol version */
  NUFFT_ERROR_CANCELLED = 10, /* the caller, or the server's administrator, stopped the call */
  NUFFT_ERROR_LOST = 11       /* the server no longer has the plan's points; set them again */
};

/* Whose kernel spread-only mode uses. */
enum { NUFFT_SPREAD_AS_FINUFFT = 1, NUFFT_SPREAD_AS_CUFINUFFT = 2 };

#endif
