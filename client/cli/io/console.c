#include "client/cli/io/console.h"

#include "client/cli/io/system.h"
#include "core/base/clock.h"
#include "core/base/element.h"
#include "core/base/error.h"

#include <ctype.h>
#include <limits.h>
#include <nufft.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const double quiet_seconds = 0.5, refresh_seconds = 0.1;

static bool progress_shown;

void console_make_printable(char *text) {
  for (; *text; text++)
    if (iscntrl((unsigned char)*text)) *text = '?';
}

void console_say(const char *format, ...) {
  char line[2 * PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  console_make_printable(line);
  console_end_progress();
  fprintf(stderr, "nufft: %s\n", line);
}

void *console_allocate(int64_t count, nufft_type element, const char *subject) {
  int64_t bytes = count * element_bytes(element), huge_page = 2 << 20;
  void *memory = aligned_alloc(huge_page, (bytes / huge_page + 1) * huge_page);
  if (memory) system_use_huge_pages(memory, bytes);
  if (!memory) console_say("%s: cannot allocate %s", subject, format_bytes((double)bytes).text);
  return memory;
}

bool console_check(int status) {
  console_end_progress();
  return !is_error(status) || console_fail("%s", nufft_last_error());
}

int console_progress(void *label, double fraction) {
  static double refreshed;
  double now = console_seconds();
  if (now < quiet_seconds || now - refreshed < refresh_seconds) return 0;
  refreshed = now;
  if (isatty(STDERR_FILENO)) {
    fprintf(stderr, "\r%s: %3d%% (%.0f s)\033[K", (const char *)label, (int)(100 * fraction), now);
    progress_shown = true;
  }
  return 0;
}

void console_end_progress(void) {
  if (progress_shown) fputs("\r\033[K", stderr);
  progress_shown = false;
}

double console_seconds(void) {
  static double start;
  double seconds = clock_seconds();
  if (start == 0) start = seconds;
  return seconds - start;
}
