#include "client/cli/tools/finding.h"

#include "client/cli/io/console.h"

#include <stdarg.h>
#include <stdio.h>

void finding_print(const char *subject, const char *format, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  console_make_printable(text);
  printf("%-9s%s%s\n", subject ? subject : "", subject ? "" : "-> ", text);
  fflush(stdout); // the next check may wait for a silent server
}
