#include "client/compat/options.h"

#include "client/compat/codes.h"

#include <string.h>

void dropin_write_defaults(const dropin_release *release, const dropin_opts *shared,
                           dropin_opts *theirs) {
  if (!release->end) return;
  memset(theirs, 0, release->end);
  memcpy(theirs, shared, sizeof *shared);
}

int dropin_read_option(const dropin_opts *theirs, size_t offset) {
  int value = 0;
  if (offset) memcpy(&value, (const char *)theirs + offset, sizeof value);
  return value;
}

int dropin_check_layout(const dropin_release *release) {
  if (release->end) return 0;
  return dropin_refuse(DROPIN_BAD_ARGUMENT, "this program was built for a release other than 2.2 "
                                            "to 2.6, so its options cannot be read");
}

// The originals also refuse a ratio above 1 for which they have no polynomials. We need none.
int dropin_check_upsampfac(const dropin_release *release, double upsampfac, bool horner) {
  if (upsampfac == 0 || upsampfac > 1) return 0;
  int code = horner && release->checks_horner ? DROPIN_BAD_HORNER_UPSAMPFAC : DROPIN_BAD_UPSAMPFAC;
  return dropin_refuse(code, "upsampfac is %g, but must be above 1, or 0 for the default",
                       upsampfac);
}

int dropin_refuse_ambiguous(const char *doubt) {
  return dropin_refuse(DROPIN_BAD_ARGUMENT,
                       "%s, and nothing says which release this program was built for; link or "
                       "preload the drop-in for that release, such as lib/nufft/2.5/lib%s.so",
                       doubt, DROPIN_LIBRARY);
}
