// The plan calls and the 36 one-shots of a drop-in. A one-shot forwards to the libnufft function of
// the same name and arguments. DROPIN_INTERFACE names the header
// that gives the prefix and the option struct. Callers declare these with their own headers.
#include DROPIN_INTERFACE

#include "client/compat/codes.h"
#include "client/compat/one_shots.h"
#include "client/compat/options.h"
#include "client/compat/plan.h"

// Types and parameter lists, which these macros take, cannot be put in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)

// P is empty for double precision and f for single.
#define PLAN_CALLS(P, real)                                                                        \
  NUFFT_EXPORT int DROPIN_NAME(P##_makeplan)(int type, int dim, const int64_t *modes, int sign,    \
                                             int vectors, real tol, dropin_plan **plan,            \
                                             const dropin_opts *theirs) {                          \
    return dropin_plan_create(sizeof(real) < sizeof(double), type, dim, modes, sign, vectors, tol, \
                              theirs, plan);                                                       \
  }                                                                                                \
  NUFFT_EXPORT int DROPIN_NAME(P##_setpts)(dropin_plan * plan, int64_t m, const real *x,           \
                                           const real *y, const real *z, dropin_target_count n,    \
                                           const real *s, const real *t, const real *u) {          \
    return dropin_plan_set_points(plan, (dropin_points){m, n, x, y, z, s, t, u});                  \
  }                                                                                                \
  NUFFT_EXPORT int DROPIN_NAME(P##_execute)(dropin_plan * plan, void *c, void *f) {                \
    return dropin_plan_execute(plan, c, f, false);                                                 \
  }                                                                                                \
  NUFFT_EXPORT int DROPIN_NAME(P##_destroy)(dropin_plan * plan) {                                  \
    return dropin_plan_destroy(plan);                                                              \
  }

#define ADJOINT_CALL(P)                                                                            \
  NUFFT_EXPORT int DROPIN_NAME(P##_execute_adjoint)(dropin_plan * plan, void *c, void *f) {        \
    return dropin_plan_execute(plan, c, f, true);                                                  \
  }

#define ONE_SHOT(P, dim, type, parameters, arguments, modes, targets)                              \
  int dropin_run##P##dim##d##type(int vectors, UNWRAP parameters, const dropin_opts *theirs) {     \
    nufft_opts opts;                                                                               \
    dropin_transform transform = {sizeof tol < sizeof(double), type, dim, modes, tol};             \
    int refusal = dropin_translate(&transform, theirs, &opts);                                     \
    if (refusal) return refusal;                                                                   \
    int status = nufft##P##dim##d##type##many(vectors, UNWRAP arguments, &opts);                   \
    if (dropin_should_retry(status, c, f))                                                         \
      status = nufft##P##dim##d##type##many(vectors, UNWRAP arguments, &opts);                     \
    return dropin_finish(                                                                          \
        status, dropin_blame_points(m, targets, dropin_blame_plan(type, dim, modes, vectors)));    \
  }                                                                                                \
  NUFFT_EXPORT int DROPIN_NAME(P##dim##d##type##many)(int vectors, UNWRAP parameters,              \
                                                      const dropin_opts *theirs) {                 \
    return dropin_run##P##dim##d##type(vectors, UNWRAP arguments, theirs);                         \
  }                                                                                                \
  NUFFT_EXPORT int DROPIN_NAME(P##dim##d##type)(UNWRAP parameters, const dropin_opts *theirs) {    \
    return dropin_run##P##dim##d##type(1, UNWRAP arguments, theirs);                               \
  }

// NOLINTEND(bugprone-macro-parentheses)

PLAN_CALLS(, double)
PLAN_CALLS(f, float)
EACH_ONE_SHOT(ONE_SHOT, )
#if DROPIN_HAS_ADJOINT
ADJOINT_CALL()
ADJOINT_CALL(f)
#endif
