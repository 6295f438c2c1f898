#include "proto/config.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reading {
  FILE *file;
  char *line;
  size_t capacity;
  int number;
  config_handler *handler;
  void *context;
  error_record failure;
} reading;

// inih's options are global, and the host program may rely on them. So the lines are prepared here:
// it would join an indented one to the setting before it, split a long one, and keep a # comment.
static char *read_line(char *buffer, int size, void *stream) {
  reading *reading = stream;
  if (reading->failure.code) return NULL;
  reading->number++;
  ssize_t bytes = getline(&reading->line, &reading->capacity, reading->file);
  if (bytes < 0) {
    if (ferror(reading->file))
      error_set(&reading->failure, NUFFT_ERROR_ARGUMENT, "%s", strerror(errno));
    return NULL;
  }
  const char *text = reading->line + strspn(reading->line, " \t");
  size_t length = strcspn(text, "#\r\n");
  if (strlen(reading->line) != (size_t)bytes)
    error_set(&reading->failure, NUFFT_ERROR_ARGUMENT, "the file must be UTF-8 text");
  else if (length >= (size_t)size)
    error_set(&reading->failure, NUFFT_ERROR_ARGUMENT, "it has %zu bytes; the limit is %d", length,
              size - 1);
  snprintf(buffer, (size_t)size, "%.*s", (int)length, text);
  return reading->failure.code ? NULL : buffer;
}

static int take_setting(void *stream, const char *section, const char *name, const char *value) {
  reading *reading = stream;
  reading->handler(reading->context, section, name, value, &reading->failure);
  return 1;
}

int config_read(const char *path, config_handler *handler, void *context, error_record *error) {
  reading reading = {.file = fopen(path, "re"), .handler = handler, .context = context};
  if (!reading.file)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "cannot read %s: %s", path, strerror(errno));
  int malformed = ini_parse_stream(read_line, &reading, take_setting, &reading);
  free(reading.line);
  fclose(reading.file);
  if (malformed)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "%s, line %d: it must read NAME = VALUE", path,
                       malformed);
  if (!reading.failure.code) return NUFFT_OK;
  return error_raise(error, reading.failure.code, "%s, line %d: %s", path, reading.number,
                     reading.failure.message);
}
