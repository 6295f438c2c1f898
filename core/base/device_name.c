#include "core/base/device_name.h"

#include <stdlib.h>
#include <string.h>

static bool parse_gpu(const char *name, int *ordinal) {
  static const char prefix[] = "cuda:";
  *ordinal = 0;
  if (strncmp(name, prefix, sizeof prefix - 1) != 0) return strcmp(name, "cuda") == 0;
  const char *digits = name + sizeof prefix - 1;
  size_t count = strspn(digits, "0123456789");
  *ordinal = (int)strtol(digits, NULL, 10);
  return count > 0 && count <= 4 && !digits[count];
}

int device_name_parse(const char *name, const char *source, int *ordinal, error_record *error) {
  if (strcmp(name, "auto") == 0)
    *ordinal = DEVICE_AUTOMATIC;
  else if (strcmp(name, "cpu") == 0)
    *ordinal = DEVICE_CPU;
  else if (!parse_gpu(name, ordinal))
    return error_refuse(error, NUFFT_ERROR_ARGUMENT, source,
                        "is \"%.40s\", but must be auto, cpu or cuda:N", name);
  return NUFFT_OK;
}
