// Stands in for libcuda.so.1, with few of its functions.
#include <stdlib.h>

__attribute__((visibility("default"))) int cuInit(unsigned flags) { return (int)flags; }

__attribute__((visibility("default"))) int cuDriverGetVersion(int *version) {
  const char *text = getenv("FAKE_DRIVER_VERSION");
  *version = text ? (int)strtol(text, NULL, 10) : 0;
  return 0;
}

// Bits 12 and 13 of an address say what it is: 1 is pinned host memory,
// 2 is memory of GPU 3, and 3 is managed memory of GPU 1.
__attribute__((visibility("default"))) int cuPointerGetAttributes(unsigned count,
                                                                  const int *attributes,
                                                                  void **values,
                                                                  unsigned long long pointer) {
  static const int answers[4][10] = {
      {[9] = -2}, {[2] = 1}, {[2] = 2, [9] = 3}, {[2] = 1, [8] = 1, [9] = 1}};
  for (unsigned i = 0; i < count; i++)
    *(int *)values[i] = answers[pointer >> 12 & 3][attributes[i]];
  return 0;
}
