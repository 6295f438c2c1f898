// Numbers in text have a decimal point, whatever locale the program that loads us has chosen.
#ifndef NUFFT_CORE_BASE_DECIMAL_H
#define NUFFT_CORE_BASE_DECIMAL_H

#include <locale.h>
#include <stdlib.h>

// As strtod in the C locale. Other threads are not affected.
static inline double decimal_parse(const char *text, char **end) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), callers = uselocale(plain);
  double value = strtod(text, end);
  uselocale(callers);
  if (plain) freelocale(plain);
  return value;
}

#endif
