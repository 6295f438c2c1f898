// A status code with its sentence. Each caller owns its record, so there are no thread rules.
#ifndef NUFFT_JOB_ERROR_H
#define NUFFT_JOB_ERROR_H

#include <nufft_status.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { JOB_MESSAGE_BYTES = 384 };

typedef struct job_error {
  int code;
  char message[JOB_MESSAGE_BYTES];
} job_error;

// Records a code and a sentence that names the argument, its value and the limit.
void job_error_set(job_error *error, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// The same, as an expression that yields the code. A macro, so that analysers see the value.
#define job_fail(error, code, ...) (job_error_set((error), (code), __VA_ARGS__), (code))

static inline int job_no_host_memory(job_error *error) {
  return job_fail(error, NUFFT_ERROR_MEMORY, "the host is out of memory");
}

// True for errors; false for success and for the tolerance warning.
static inline bool job_failed(int code) { return code > NUFFT_WARNING_TOLERANCE; }

// A byte count as people read it, such as "1.5 GiB".
typedef struct job_bytes_text {
  char text[24];
} job_bytes_text;
job_bytes_text job_format_bytes(double bytes);

#ifdef __cplusplus
}
#endif
#endif
