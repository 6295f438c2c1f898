#include "core/job/error.h"

#include <stdarg.h>
#include <stdio.h>

void job_error_set(job_error *error, int code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  error->code = code;
}

job_bytes_text job_format_bytes(double bytes) {
  static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++) bytes /= 1024;
  job_bytes_text out;
  snprintf(out.text, sizeof out.text, "%.4g %s", bytes, units[unit]);
  return out;
}
