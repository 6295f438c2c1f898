// Stands in for FINUFFT or cuFINUFFT behind a drop-in, which asks nothing of it but its defaults.
#include <stdint.h>

uint32_t original_fields; // a bit for each word of the option struct that is not padding

void DEFAULT_OPTS(int *words) {
  for (int i = 0; i < 32; i++)
    if (original_fields >> i & 1) words[i] = 0;
}
