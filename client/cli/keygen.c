// `nufft keygen`. Only the public key goes to standard output, so that a script can capture it.
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "proto/key.h"

#include <stdio.h>

bool command_keygen(const cli_options *options) {
  key_pair pair;
  error_record error;
  if (key_pair_create(options->input, &pair, &error)) return console_fail("%s", error.message);
  puts(key_format(&pair.public_key).text);
  return true;
}
