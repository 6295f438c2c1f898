// A caller's options, in a struct that is only as long as its release made it. Nothing here has
// state. A function that returns a code has printed the cause, if that is not 0.
#ifndef NUFFT_COMPAT_OPTIONS_H
#define NUFFT_COMPAT_OPTIONS_H

#include "client/compat/caller.h"

typedef struct dropin_transform {
  bool single;
  int type, dim;
  const int64_t *modes; // may be NULL
  double tol;
} dropin_transform;

// Refuses what the original would, and else fills `ours`. `theirs` is NULL for the defaults.
// finufft.c and cufinufft.c each define it, with the functions below.
int dropin_translate(const dropin_transform *transform, const dropin_opts *theirs,
                     nufft_opts *ours);

// Writes the fields that all releases share, and zeros for the rest of this release's.
void dropin_write_defaults(const dropin_release *release, const dropin_opts *shared,
                           dropin_opts *theirs);

// The integer at one of a release's offsets; 0 if the release lacks the field.
int dropin_read_option(const dropin_opts *theirs, size_t offset);

// Whether the layout is one that we know, and then whether `upsampfac` is valid.
int dropin_check_layout(const dropin_release *release);
int dropin_check_upsampfac(const dropin_release *release, double upsampfac, bool horner);

// Refuses an option that means one thing in some releases and another in the rest.
int dropin_refuse_ambiguous(const char *doubt);

#endif
