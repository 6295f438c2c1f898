// `nufft keygen`. Only the public key goes to standard output, so that a script can capture it.
#include "client/cli/io/console.h"
#include "client/cli/tools/tools.h"
#include "proto/key.h"

#include <stdio.h>

bool command_keygen(const command_line *line, nufft_opts *opts) {
  (void)opts;
  key_pair pair;
  error_record error;
  if (key_pair_create(line->operand, &pair, &error)) return console_fail("%s", error.message);
  puts(key_format(&pair.public_key).text);
  return true;
}
