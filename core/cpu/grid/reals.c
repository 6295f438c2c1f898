#include "core/cpu/grid/reals.h"

#include <string.h>

// A large value has the top two bits of its exponent set. Unlike a comparison, that test vectorises
// on any processor.
bool reals_have_large(const void *data, int64_t bytes, bool single) {
  uint64_t found = 0, word = 0;
  for (int64_t i = 0; i < bytes / 8; i++) {
    memcpy(&word, (const char *)data + 8 * i, 8);
    found |= word & word << 1;
  }
  if (bytes % 8) {
    uint32_t last = 0;
    memcpy(&last, (const char *)data + bytes - 4, 4);
    found |= last & last << 1;
  }
  return (found >> 62 | (single ? found >> 30 : 0)) & 1;
}

void reals_scale(void *data, int64_t bytes, bool single, double factor) {
  if (single)
    for (int64_t i = 0; i < bytes / 4; i++) ((float *)data)[i] *= (float)factor;
  else
    for (int64_t i = 0; i < bytes / 8; i++) ((double *)data)[i] *= factor;
}
