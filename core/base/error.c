#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set_parts(error_record *error, int code, const char *argument, int64_t index,
                     double limit, const char *format, ...) {
  // Made apart, since an argument may be the old record's message.
  error_record made = {.code = code, .index = index, .limit = limit};
  snprintf(made.argument, sizeof made.argument, "%s", argument);
  if (*argument)
    made.reason = index < 0 ? snprintf(made.message, sizeof made.message, "%s ", made.argument)
                            : snprintf(made.message, sizeof made.message, "%s[%lld] ",
                                       made.argument, (long long)index);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(made.message + made.reason, sizeof made.message - (size_t)made.reason, format,
            arguments);
  va_end(arguments);
  *error = made;
}

bytes_text format_bytes(double bytes) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) bytes /= 1024;
  bytes_text out;
  snprintf(out.text, sizeof out.text, "%.4g %s", bytes, units[unit]);
  return out;
}
