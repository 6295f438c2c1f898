// The commands that transform no file, as the `tool` and `check` of a command_row. Each returns
// false after printing why it failed. For the main thread.
#ifndef NUFFT_CLI_TOOLS_TOOLS_H
#define NUFFT_CLI_TOOLS_TOOLS_H

#include "client/cli/line/line.h"

bool command_status(const command_line *line, nufft_opts *opts);
bool cancel_check(const command_line *line);
bool command_cancel(const command_line *line, nufft_opts *opts);
bool usage_check(const command_line *line);
bool command_usage(const command_line *line, nufft_opts *opts);
bool command_demo(const command_line *line, nufft_opts *opts);
bool command_doctor(const command_line *line, nufft_opts *opts);
bool command_keygen(const command_line *line, nufft_opts *opts);

// Asks for the status, and makes its strings safe to print.
bool command_fetch_status(const nufft_opts *opts, nufft_status *status);

// Prints a member of a JSON object, whose text has no control characters, and then `end`.
void print_json_text(const char *key, const char *text, const char *end);

#endif
