#include "proto/usage.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

usage_line usage_format(const usage_record *record) {
  const usage_amounts *amounts = &record->amounts;
  usage_line line;
  snprintf(line.text, sizeof line.text,
           "usage: time=%" PRId64 " jobs=%" PRId64 " device_us=%lld bytes_in=%" PRId64
           " bytes_out=%" PRId64 " uid=%" PRId64 " user=%s",
           record->time, amounts->jobs, llround(1e6 * amounts->device_seconds), amounts->bytes_in,
           amounts->bytes_out, record->uid, record->user);
  return line;
}

// These two move `*text` past what they read.
static bool skip(const char **text, const char *expected) {
  if (strncmp(*text, expected, strlen(expected)) != 0) return false;
  *text += strlen(expected);
  return true;
}

static bool read_number(const char **text, const char *key, int64_t lowest, int64_t *number) {
  if (!skip(text, key)) return false;
  char *end = NULL;
  errno = 0;
  *number = strtoll(*text, &end, 10);
  bool sound = end != *text && !errno && *number >= lowest;
  *text = end;
  return sound;
}

static bool parse_message(const char *text, usage_record *record) {
  usage_amounts *amounts = &record->amounts;
  int64_t microseconds = 0;
  if (!read_number(&text, "usage: time=", 0, &record->time) ||
      !read_number(&text, " jobs=", 0, &amounts->jobs) ||
      !read_number(&text, " device_us=", 0, &microseconds) ||
      !read_number(&text, " bytes_in=", 0, &amounts->bytes_in) ||
      !read_number(&text, " bytes_out=", 0, &amounts->bytes_out) ||
      !read_number(&text, " uid=", USAGE_REMOTE, &record->uid) || !skip(&text, " user="))
    return false;
  amounts->device_seconds = 1e-6 * (double)microseconds;
  snprintf(record->user, sizeof record->user, "%.*s", (int)strcspn(text, "\r\n"), text);
  return true;
}

// A client's text reaches the log only after a user's name and a sentence of the daemon's own, so
// it is never in either of these places.
bool usage_parse(const char *line, usage_record *record) {
  const char *colon = strstr(line, ": ");
  return parse_message(line, record) || (colon && parse_message(colon + 2, record));
}
