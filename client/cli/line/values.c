#include "client/cli/line/line.h"

#include "core/operators/nufft/job.h"
#include "proto/config.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static char expected[64];

static long double parse_number(const char *text) {
  char *end;
  long double number = strtold(text, &end);
  return end != text && !*end && isfinite((double)number) ? number : NAN;
}

const char *read_magnitude(const option_row *row, const char *text, nufft_parameter *value) {
  *value = nufft_real(row->sets, strtod(text, NULL));
  return parse_number(text) >= 0 ? NULL : "a number from 0 up";
}

const char *read_time(const option_row *row, const char *text, nufft_parameter *value) {
  double seconds = 0;
  bool sound = config_parse_time(text, &seconds);
  *value = nufft_real(row->sets, seconds);
  return sound ? NULL : "a time such as 30s, 15m, 12h or 7d";
}

const char *read_sign(const option_row *row, const char *text, nufft_parameter *value) {
  *value = nufft_integer(row->sets, *text == '-' ? -1 : 1);
  bool is_bare = !strcmp(text, "+") || !strcmp(text, "-");
  return is_bare || fabsl(parse_number(text)) == 1 ? NULL : "+ or -";
}

// Not every system's long double holds a 64-bit integer, so plain digits are read as one.
const char *read_whole(const option_row *row, const char *text, nufft_parameter *value) {
  const char *dots = strstr(row->value, "..");
  uint64_t highest = dots ? strtoull(dots + 2, NULL, 10) : UINT64_MAX;
  long double number = parse_number(text);
  bool is_exact =
      number >= 1 && number < fminl(ldexpl(1, LDBL_MANT_DIG), 0x1p64L) && number == floorl(number);
  errno = 0;
  uint64_t whole = !text[strspn(text, "0123456789")] ? strtoull(text, NULL, 10)
                   : is_exact                        ? (uint64_t)number
                                                     : 0;
  bool fits = !errno && whole >= 1 && whole <= highest;
  *value = nufft_unsigned(row->sets, whole);
  snprintf(expected, sizeof expected, "a whole number from 1 to %s", dots ? dots + 2 : "2^64 - 1");
  return fits ? NULL : expected;
}

const char *read_either(const option_row *row, const char *text, nufft_parameter *value) {
  int length = (int)strcspn(row->value, "|");
  const char *second = row->value + length + 1;
  *value = nufft_integer(row->sets, !strcmp(text, second));
  snprintf(expected, sizeof expected, "%.*s or %s", length, row->value, second);
  bool is_first = !strncmp(text, row->value, length) && !text[length];
  return is_first || value->value.integer ? NULL : expected;
}

const char *read_modes(const option_row *row, const char *text, nufft_parameter *value) {
  static int64_t sizes[3];
  char *end;
  for (int count = 1; count <= 3 && isdigit((unsigned char)*text); count++, text = end + 1) {
    sizes[3 - count] = strtoll(text, &end, 10);
    *value = nufft_sizes(row->sets, count, sizes + 3 - count);
    if (sizes[3 - count] > NUFFT_MAX_AXIS_MODES || !strchr(",x:", *end)) break;
    if (!*end) return NULL;
  }
  return "1 to 3 sizes up to 2^30, such as 256,256";
}

int count_scales(const char *text) {
  int count = 1;
  if (!text) return 0;
  for (; *text; text++) count += *text == ',';
  return count;
}

long double parse_scale(const char *text, int axis, int64_t modes) {
  for (; axis > 0 && strchr(text, ','); axis--) text = strchr(text, ',') + 1;
  char *end;
  long double factor = strtold(text, &end);
  const char *rest = end;
  if (rest == text) {
    factor = *rest == '-' ? -1 : 1;
    if (*rest == '-') rest++;
    if (strncmp(rest, "pi", 2) != 0) return NAN;
  }
  if (!strncmp(rest, "*pi", 3)) rest++;
  if (!strncmp(rest, "pi", 2)) {
    factor *= LINE_PI;
    rest += 2;
  }
  long double divisor = 1;
  if (*rest == '/' && rest[1] != 'N') {
    divisor = strtold(rest + 1, &end);
    if (end == rest + 1 || !isfinite((double)divisor)) return NAN;
    rest = end;
  }
  if (!strncmp(rest, "/N", 2)) {
    divisor *= modes ? modes : 1;
    rest += 2;
  }
  return !*rest || *rest == ',' ? factor / divisor : NAN;
}

const char *read_scale(const option_row *row, const char *text, nufft_parameter *value) {
  (void)row, (void)value; // the command scales the points itself
  int count = count_scales(text);
  bool sound = count <= 3;
  for (int axis = 0; sound && axis < count; axis++)
    sound = isfinite((double)parse_scale(text, axis, 1));
  return sound ? NULL : "a number, or such as 2pi, pi/128 or 2pi/N; or one of those for each axis";
}
