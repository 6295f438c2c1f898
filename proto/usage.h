// The line of the daemon's log that says what one user has used since their last such line. The
// daemon writes these, and `nufft usage` adds them up. Plain values, with no thread rules.
#ifndef NUFFT_PROTO_USAGE_H
#define NUFFT_PROTO_USAGE_H

#include <stdbool.h>
#include <stdint.h>

typedef struct usage_amounts {
  int64_t jobs; // that succeeded; the rest counts all
  double device_seconds;
  int64_t bytes_in, bytes_out;
} usage_amounts;

enum { USAGE_REMOTE = -1 };

typedef struct usage_record {
  int64_t time; // when it was written, in seconds since 1970
  usage_amounts amounts;
  int64_t uid;   // or USAGE_REMOTE
  char user[72]; // a login name, a key's name or an address; empty if a uid has no name
} usage_record;

typedef struct usage_line {
  char text[320];
} usage_line;

usage_line usage_format(const usage_record *record);

// False for any other line. It may have a prefix that ends in ": ", as logs add.
bool usage_parse(const char *line, usage_record *record);

#endif
