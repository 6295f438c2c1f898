// A line holds a setting, NAME = VALUE or NAME: VALUE, after any number of headings, [NAME].
#include "proto/config.h"

#include <ctype.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 199 };

typedef struct reading {
  const char *path;
  FILE *file;
  config_handler *handler;
  void *context;
  config_warner *warn;
  int number;                    // of the line
  char line[MAX_TEXT_BYTES + 1]; // without its indentation and its comment
  char section[MAX_TEXT_BYTES + 1];
  error_record failure;
} reading;

static void refuse(reading *reading, const char *sentence) {
  error_set(&reading->failure, NUFFT_ERROR_ARGUMENT, "%s", sentence);
}

static void warn_of(const reading *reading, const char *cause) {
  char sentence[2 * ERROR_MESSAGE_BYTES];
  snprintf(sentence, sizeof sentence, "%.300s, line %d: %s", reading->path, reading->number, cause);
  reading->warn(sentence);
}

static void call_handler(reading *reading, const char *name, const char *value) {
  error_record error;
  int status = reading->handler(reading->context, reading->section, name, value, &error);
  if (status == CONFIG_WARNING)
    warn_of(reading, error.message);
  else if (status)
    reading->failure = error;
}

// The next byte of the line, or EOF after its last. A line ends with LF, CR LF or CR.
static int next_byte(reading *reading) {
  int byte = getc(reading->file);
  if (byte == '\r') {
    int next = getc(reading->file);
    if (next != '\n') ungetc(next, reading->file);
  }
  if (byte == '\0') refuse(reading, "the file must be UTF-8 text");
  if (ferror(reading->file)) refuse(reading, strerror(errno));
  return byte == '\r' || byte == '\n' || reading->failure.code ? EOF : byte;
}

// `before` is the line's byte before the `mark` that starts the comment; 0 if it has none.
static void skip_comment(reading *reading, int mark, int before) {
  bool has_equals = false;
  for (int byte; (byte = next_byte(reading)) != EOF;) has_equals |= byte == '=';
  if (before && mark == '#' && !isspace(before) && before != ']')
    warn_of(reading, "the value ends at the #, which starts a comment");
  if (before && mark == ';' && has_equals)
    warn_of(reading, "the ; starts a comment, so the setting after it has no effect");
}

static void read_line(reading *reading) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  char *line = reading->line;
  size_t length = 0;
  reading->number++;
  for (int byte; (byte = next_byte(reading)) != EOF;) {
    int before = length > 0 ? (unsigned char)line[length - 1] : 0;
    if (byte == '#' ||
        (byte == ';' && (!before || isspace(before) || (before == ']' && *line == '[')))) {
      skip_comment(reading, byte, before);
      break;
    }
    if (length == MAX_TEXT_BYTES && !isspace(byte)) {
      error_set(&reading->failure, NUFFT_ERROR_ARGUMENT,
                "it has too many bytes before its comment; the limit is %d", MAX_TEXT_BYTES);
      break;
    }
    if (length < MAX_TEXT_BYTES && (before || !isspace(byte))) line[length++] = (char)byte;
    if (length == strlen(byte_order_mark) && memcmp(line, byte_order_mark, length) == 0) length = 0;
  }
  line[length] = '\0';
  if (strstr(line, "\xC2\xA0"))
    warn_of(reading, "it has a no-break space, which is not read as a space");
}

static char *trim(char *text) {
  for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
    *--end = '\0';
  while (isspace((unsigned char)*text)) text++;
  return text;
}

static void take_line(reading *reading) {
  char *rest = reading->line;
  for (char *end; !reading->failure.code && *rest == '[' && (end = strchr(rest, ']'));
       rest = trim(end + 1)) {
    snprintf(reading->section, sizeof reading->section, "%.*s", (int)(end - rest - 1), rest + 1);
    call_handler(reading, NULL, NULL);
  }
  if (reading->failure.code || !*rest) return;
  char *separator = strpbrk(rest, "=:");
  if (!separator || *rest == '[') {
    refuse(reading, "it must read NAME = VALUE");
    return;
  }
  *separator = '\0';
  const char *value = trim(separator + 1);
  if (*value == '"' || *value == '\'') warn_of(reading, "quotes are read as part of the value");
  call_handler(reading, trim(rest), value);
}

int config_read(const char *path, config_handler *handler, void *context, config_warner *warn,
                error_record *error) {
  reading reading = {path, fopen(path, "re"), handler, context, warn, .number = 0};
  if (!reading.file)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
  while (!reading.failure.code && !feof(reading.file)) {
    read_line(&reading);
    take_line(&reading);
  }
  fclose(reading.file);
  if (!reading.failure.code) return NUFFT_OK;
  return error_raise(error, reading.failure.code, "%s, line %d: %s", path, reading.number,
                     reading.failure.message);
}

int config_warn_of_repeat(const char *name, error_record *error) {
  return error_raise(error, CONFIG_WARNING, "%s is set again, so its earlier value has no effect",
                     name);
}

void config_warn_once(const char *sentence) {
  static atomic_flag warned = ATOMIC_FLAG_INIT;
  if (!atomic_flag_test_and_set(&warned)) fprintf(stderr, "nufft: %s\n", sentence);
}

bool config_parse_time(const char *text, double *seconds) {
  static const char units[] = "smhd";
  static const double unit_seconds[] = {1, 60, 3600, 86400};
  char *end = NULL;
  *seconds = strtod(text, &end);
  end += strspn(end, " ");
  const char *unit = *end ? strchr(units, *end) : units;
  if (unit) *seconds *= unit_seconds[unit - units];
  return unit && !(*end && end[1]) && *seconds > 0 && *seconds <= 1e9;
}
