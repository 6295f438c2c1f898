// inih's options are global, and the host program may rely on them. So it is given bare headings
// and settings: by itself it would join an indented line to the one before, split a long one, keep
// a # comment, and skip whatever follows a heading.
#include "proto/config.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 199 }; // which is inih's default

typedef struct reading {
  const char *path;
  FILE *file;
  config_handler *handler;
  void *context;
  config_warner *warn;
  int number;                    // of the line
  char line[MAX_TEXT_BYTES + 1]; // without its indentation and its comment
  const char *rest;              // the part of it that inih has not had
  bool setting_due;              // inih has had a line that must be one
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

static void call_handler(reading *reading, const char *section, const char *name,
                         const char *value) {
  error_record error;
  int status = reading->handler(reading->context, section, name, value, &error);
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
  reading->rest = line;
  if (strstr(line, "\xC2\xA0"))
    warn_of(reading, "it has a no-break space, which is not read as a space");
}

// Gives inih the next heading or setting, or an empty line.
static char *next_item(char *buffer, int size, void *stream) {
  reading *reading = stream;
  if (reading->setting_due) refuse(reading, "it must read NAME = VALUE");
  if (reading->failure.code || (!*reading->rest && feof(reading->file))) return NULL;
  if (!*reading->rest) read_line(reading);
  if (reading->failure.code) return NULL;
  const char *item = reading->rest, *bracket = *item == '[' ? strchr(item, ']') : NULL;
  int length = bracket ? (int)(bracket + 1 - item) : (int)strlen(item);
  for (reading->rest += length; isspace((unsigned char)*reading->rest);) reading->rest++;
  reading->setting_due = length > 0 && !bracket;
  if (bracket) {
    snprintf(buffer, (size_t)size, "%.*s", length - 2, item + 1);
    call_handler(reading, buffer, NULL, NULL);
  }
  if (snprintf(buffer, (size_t)size, "%.*s", length, item) >= size)
    error_set(&reading->failure, NUFFT_ERROR_ARGUMENT, "it has %d bytes; the limit is %d", length,
              size - 1);
  return reading->failure.code ? NULL : buffer;
}

static int take_setting(void *stream, const char *section, const char *name, const char *value) {
  reading *reading = stream;
  reading->setting_due = false;
  if (*value == '"' || *value == '\'') warn_of(reading, "quotes are read as part of the value");
  call_handler(reading, section, name, value);
  return 1;
}

int config_read(const char *path, config_handler *handler, void *context, config_warner *warn,
                error_record *error) {
  reading reading = {path, fopen(path, "re"), handler, context, warn, .rest = ""};
  if (!reading.file)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
  int malformed = ini_parse_stream(next_item, &reading, take_setting, &reading);
  fclose(reading.file);
  if (malformed && !reading.failure.code) refuse(&reading, "a heading must read [NAME]");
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
