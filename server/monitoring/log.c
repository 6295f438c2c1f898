#include "server/monitoring/log.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The variable is inherited, so it counts only if it names our own standard error.
static bool goes_to_journal(void) {
  const char *journal = getenv("JOURNAL_STREAM");
  struct stat info;
  if (!journal || fstat(STDERR_FILENO, &info) != 0) return false;
  char own[48];
  snprintf(own, sizeof own, "%ju:%ju", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino);
  return strcmp(journal, own) == 0;
}

void log_line(int priority, const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  for (char *at = text; *at; at++)
    if (iscntrl((unsigned char)*at)) *at = '?';
  if (goes_to_journal())
    fprintf(stderr, "<%d>%s\n", priority, text);
  else
    fprintf(stderr, "nufftd: %s\n", text);
}

void log_warning(const char *sentence) { log_line(LOG_WARNING, "%s", sentence); }
