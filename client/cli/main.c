// The `nufft` command. It exits with 0, or 1 if the work failed, or 2 if the command line is wrong.
#include "client/cli/commands.h"
#include "client/cli/console.h"

#include <errno.h>
#include <stdio.h>

static bool run(const cli_options *options) {
  nufft_opts opts;
  nufft_default_opts(&opts);
  opts.server = options->server;
  opts.progress = console_progress;
  opts.progress_context = "waiting";
  switch (options->command) {
  case CLI_HELP:
    fputs(options_help, stdout);
    return true;
  case CLI_VERSION:
    printf("nufft %s\n", nufft_version());
    return true;
  case CLI_STATUS:
    return command_status(options, &opts);
  case CLI_CANCEL:
    return command_cancel(options, &opts);
  case CLI_DEMO:
    return command_demo(options, &opts);
  case CLI_KEYGEN:
    return command_keygen(options);
  default:
    return (options->command <= CLI_SOLVE ? command_transform : command_grid)(options, &opts);
  }
}

int main(int argc, char **argv) {
  console_seconds(); // starts the progress line's clock
  cli_options options;
  if (!options_parse(argc, argv, &options)) {
    fputs("Try 'nufft --help'.\n", stderr);
    return 2;
  }
  bool succeeded = run(&options);
  if (fflush(stdout) || ferror(stdout))
    succeeded = console_fail("cannot write to standard output: %s", strerror(errno));
  return succeeded ? 0 : 1;
}
