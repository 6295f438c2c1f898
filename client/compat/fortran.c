// FINUFFT's Fortran entry points. Each has the C name and an underscore, takes its arguments by
// reference, and stores its code in the last. An argument that is not needed may be a null pointer.
#include "client/compat/caller.h"
#include "client/compat/one_shots.h"
#include "client/compat/plan.h"

// Room for any release's options.
typedef union whole_options {
  finufft_opts shared;
  char bytes[128];
} whole_options;

// finufft.fh declares FFTW's lock functions as 4-byte integers, so its type is shorter than C's
// struct. Fortran can only be trusted with the fields before those.
static size_t count_bytes(void) {
  const dropin_release *release = dropin_caller_release();
  return release->locks_at ? release->locks_at : release->end;
}

static const finufft_opts *complete(const finufft_opts *theirs, whole_options *whole) {
  if (!theirs) return NULL;
  memset(whole, 0, sizeof *whole);
  memcpy(whole, theirs, count_bytes());
  return &whole->shared;
}

static void write_defaults(finufft_opts *theirs) {
  whole_options whole;
  finufft_default_opts(&whole.shared);
  if (theirs) memcpy(theirs, &whole, count_bytes());
}

// NOLINTBEGIN(bugprone-macro-parentheses)

#define PLAN_CALLS(P, real)                                                                        \
  NUFFT_EXPORT void finufft##P##_default_opts_(finufft_opts *theirs) { write_defaults(theirs); }   \
  NUFFT_EXPORT void finufft##P##_makeplan_(                                                        \
      const int *type, const int *dim, const int64_t *modes, const int *sign, const int *vectors,  \
      const real *tol, dropin_plan **plan, const finufft_opts *theirs, int *code) {                \
    whole_options whole;                                                                           \
    *code = dropin_plan_create(sizeof(real) < sizeof(double), *type, *dim, modes, *sign, *vectors, \
                               *tol, complete(theirs, &whole), plan);                              \
  }                                                                                                \
  NUFFT_EXPORT void finufft##P##_setpts_(dropin_plan **plan, const int64_t *m, const real *x,      \
                                         const real *y, const real *z, const int64_t *n,           \
                                         const real *s, const real *t, const real *u, int *code) { \
    *code = dropin_plan_set_points(plan ? *plan : NULL,                                            \
                                   (dropin_points){*m, n ? *n : 0, x, y, z, s, t, u});             \
  }                                                                                                \
  NUFFT_EXPORT void finufft##P##_execute_(dropin_plan **plan, void *c, void *f, int *code) {       \
    *code = dropin_plan_execute(plan ? *plan : NULL, c, f, false);                                 \
  }                                                                                                \
  NUFFT_EXPORT void finufft##P##_execute_adjoint_(dropin_plan **plan, void *c, void *f,            \
                                                  int *code) {                                     \
    *code = dropin_plan_execute(plan ? *plan : NULL, c, f, true);                                  \
  }                                                                                                \
  NUFFT_EXPORT void finufft##P##_destroy_(dropin_plan **plan, int *code) {                         \
    *code = dropin_plan_destroy(plan ? *plan : NULL);                                              \
    if (plan) *plan = NULL;                                                                        \
  }

#define ONE_SHOT(P, dim, type, parameters, arguments, ...)                                         \
  NUFFT_EXPORT void finufft##P##dim##d##type##many_(const int *vectors, UNWRAP parameters,         \
                                                    const finufft_opts *theirs, int *code) {       \
    whole_options whole;                                                                           \
    *code = dropin_run##P##dim##d##type(*vectors, UNWRAP arguments, complete(theirs, &whole));     \
  }                                                                                                \
  NUFFT_EXPORT void finufft##P##dim##d##type##_(UNWRAP parameters, const finufft_opts *theirs,     \
                                                int *code) {                                       \
    whole_options whole;                                                                           \
    *code = dropin_run##P##dim##d##type(1, UNWRAP arguments, complete(theirs, &whole));            \
  }

// NOLINTEND(bugprone-macro-parentheses)

PLAN_CALLS(, double)
PLAN_CALLS(f, float)
EACH_ONE_SHOT(ONE_SHOT, *)
