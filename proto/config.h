// Reads the INI files that configure clients and the daemon. All of a file's text is a setting, a
// heading or a comment, or else an error. Any thread may call these.
#ifndef NUFFT_PROTO_CONFIG_H
#define NUFFT_PROTO_CONFIG_H

#include "core/base/error.h"

#include <stdbool.h>

// For a handler to return, with a sentence, if the line is valid but may not do what was meant.
enum { CONFIG_WARNING = NUFFT_WARNING_TOLERANCE };

// `section` is empty before the first heading. At a heading, `name` and `value` are NULL. The
// strings last only for the call.
typedef int config_handler(void *context, const char *section, const char *name, const char *value,
                           error_record *error);

typedef void config_warner(const char *sentence);

// Stops at the first error. Its sentence, like those of warnings, starts with the file and the
// line.
int config_read(const char *path, config_handler *handler, void *context, config_warner *warn,
                error_record *error);

// Returns CONFIG_WARNING, for a setting that can have only one value and has had another.
int config_warn_of_repeat(const char *name, error_record *error);

// The warner for a library, which may read a file again and again: it writes the process's first
// warning to standard error.
void config_warn_once(const char *sentence);

// A time such as 30s, 15m, 12h or 7d, or a number of seconds. False for any other text.
bool config_parse_time(const char *text, double *seconds);

#endif
