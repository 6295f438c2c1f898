// The commands of `nufft`. Each returns false after printing why it failed. For the main thread.
#ifndef NUFFT_CLI_COMMANDS_H
#define NUFFT_CLI_COMMANDS_H

#include "client/cli/options.h"

#include <nufft.h>

// `opts` has the server and the progress callback. A command may change it.
bool command_transform(const cli_options *options, nufft_opts *opts);
bool command_grid(const cli_options *options, nufft_opts *opts);
bool command_status(const cli_options *options, const nufft_opts *opts);
bool command_cancel(const cli_options *options, const nufft_opts *opts);
bool command_demo(const cli_options *options, nufft_opts *opts);
bool command_keygen(const cli_options *options);

// Asks for the status, and makes its strings safe to print.
bool command_fetch_status(const nufft_opts *opts, nufft_status *status);

#endif
