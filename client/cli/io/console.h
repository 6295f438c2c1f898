// What the command tells its user on standard error: failures, warnings and progress. For the main
// thread only.
#ifndef NUFFT_CLI_IO_CONSOLE_H
#define NUFFT_CLI_IO_CONSOLE_H

#include <nufft_job.h>
#include <stdbool.h>

// Prints one line. Control characters, which file names and servers may bring, appear as '?'.
void console_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The same, as an expression that is false. A macro, so that analysers see the value.
#define console_fail(...) (console_say(__VA_ARGS__), false)

// Memory for `count` elements, to be freed with free(), or NULL after a message about `subject`.
void *console_allocate(int64_t count, nufft_type element, const char *subject);

// Replaces control characters by '?'.
void console_make_printable(char *text);

// Takes the status of a libnufft call, ends the progress line, and prints any error.
bool console_check(int status);

// A callback for nufft_opts.progress, whose context is a string that names the work. It shows a
// line only at a terminal, once the program has worked for a while.
int console_progress(void *label, double fraction);
void console_end_progress(void);

// Seconds on a steady clock, since the first call.
double console_seconds(void);

#endif
