// A status code with its sentence. Each caller owns its record, so there are no thread rules.
#ifndef NUFFT_CORE_BASE_ERROR_H
#define NUFFT_CORE_BASE_ERROR_H

#include <nufft_status.h>

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { ERROR_MESSAGE_BYTES = 384, ERROR_NAME_BYTES = 32, ERROR_NO_INDEX = -1 };
#define ERROR_NO_LIMIT __builtin_nan("")

// The fields are those of nufft_error.
typedef struct error_record {
  int code;
  char message[ERROR_MESSAGE_BYTES];
  int reason; // where it starts in the message
  char argument[ERROR_NAME_BYTES];
  int64_t index;
  double limit;
} error_record;

// Records the sentence "argument[index] reason". The format is the reason's: it gives the value and
// the limit, and names no other argument, since bindings have their own names for those.
void error_set_parts(error_record *error, int code, const char *argument, int64_t index,
                     double limit, const char *format, ...) __attribute__((format(printf, 6, 7)));

// error_set_parts, as expressions that yield the code. Macros, so that analysers see the value.
#define error_refuse_entry(error, code, argument, index, limit, ...)                               \
  (error_set_parts((error), (code), (argument), (index), (limit), __VA_ARGS__), (code))
#define error_refuse(error, code, argument, ...)                                                   \
  error_refuse_entry(error, code, argument, ERROR_NO_INDEX, ERROR_NO_LIMIT, __VA_ARGS__)
// For a bound that was passed. `argument` is "" if no one argument is at fault.
#define error_past_limit(error, code, argument, limit, ...)                                        \
  error_refuse_entry(error, code, argument, ERROR_NO_INDEX, (double)(limit), __VA_ARGS__)
// For a failure that is no one argument's: as an expression, a statement and a constant.
#define error_raise(error, code, ...) error_refuse(error, code, "", __VA_ARGS__)
#define error_set(error, code, ...)                                                                \
  error_set_parts(error, code, "", ERROR_NO_INDEX, ERROR_NO_LIMIT, __VA_ARGS__)
#define ERROR_RECORD(code, sentence)                                                               \
  { (code), sentence, 0, "", ERROR_NO_INDEX, ERROR_NO_LIMIT }

static inline int error_no_host_memory(error_record *error) {
  return error_raise(error, NUFFT_ERROR_MEMORY, "the host is out of memory");
}

// True for errors; false for success and for the tolerance warning.
static inline bool is_error(int code) { return code > NUFFT_WARNING_TOLERANCE; }

// A byte count as people read it, such as "1.5 GiB".
typedef struct bytes_text {
  char text[24];
} bytes_text;
bytes_text format_bytes(double bytes);

#ifdef __cplusplus
}
#endif
#endif
