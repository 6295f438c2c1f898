#include "tests/support/testing.h"

#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *test_allocate(int64_t count, int64_t size) {
  void *memory = calloc(count > 0 ? (size_t)count : 1, (size_t)size);
  if (!memory) {
    print_error("no memory for %lld values of %lld bytes\n", (long long)count, (long long)size);
    abort();
  }
  return memory;
}

test_path test_build_path(const char *relative) {
  char program[PATH_MAX];
  test_path path = {""};
  if (realpath("/proc/self/exe", program))
    (void)snprintf(path.text, sizeof path.text, "%s/%s", dirname(dirname(program)), relative);
  return path;
}

int64_t test_proc_bytes(const char *file, const char *field) {
  FILE *stream = fopen(file, "r");
  if (!stream) return -1;
  int64_t bytes = -1;
  size_t length = strlen(field);
  char line[256];
  while (bytes < 0 && fgets(line, sizeof line, stream))
    if (strncmp(line, field, length) == 0 && line[length] == ':')
      bytes = 1024 * strtoll(line + length + 1, NULL, 10);
  (void)fclose(stream);
  return bytes;
}

int64_t test_thread_count(void) {
  glob_t found;
  if (glob("/proc/self/task/*", 0, NULL, &found) != 0) return -1;
  int64_t count = (int64_t)found.gl_pathc;
  globfree(&found);
  return count;
}
