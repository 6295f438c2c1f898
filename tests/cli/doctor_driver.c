// Stands in for libcuda.so.1, with what `nufft doctor` asks of it. FAKE_RESULT is cuInit's, and
// FAKE_CARD is the one card's capability, such as 90.
#include <stdio.h>
#include <stdlib.h>

static int read_setting(const char *name) {
  const char *text = getenv(name);
  return text ? (int)strtol(text, NULL, 10) : 0;
}

int cuInit(unsigned flags) { return read_setting("FAKE_RESULT") + (int)flags; }

int cuDriverGetVersion(int *version) {
  *version = 13010;
  return 0;
}

int cuDeviceGetCount(int *count) {
  *count = !read_setting("FAKE_RESULT");
  return read_setting("FAKE_RESULT");
}

int cuDeviceGet(int *card, int ordinal) {
  *card = ordinal;
  return 0;
}

int cuDeviceGetName(char *name, int length, int card) {
  snprintf(name, length, "Fake %d", card);
  return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int card) {
  *value = attribute == 75 ? read_setting("FAKE_CARD") / 10 : read_setting("FAKE_CARD") % 10;
  return card;
}
