// The 36 one-shots of <nufft.h>. The compiler checks each against its declaration there.
#include "client/lib/api/plan.h"
#include "client/lib/options.h"

static int one_shot(nufft_problem problem, const void *const coordinates[6], const void *c,
                    const void *f, const nufft_opts *given) {
  error_record *error = options_thread_error();
  nufft_opts opts;
  int status = options_read(given, &opts, error);
  if (status) return status;
  plan_take_options(&problem, &opts);
  job_builder built;
  nufft_job_build(&built, NUFFT_RUN, &problem);
  nufft_job_build_points(&built, &problem, coordinates);
  builder_add_data(&built, "c", c);
  builder_add_data(&built, "f", f);
  return call_job(&built.job, NULL, &opts, error);
}

// The arguments are types and lists of parameters, which parentheses would break.
// NOLINTBEGIN(bugprone-macro-parentheses)
// clang-format off
#define AXES_1(type, a, b, c) type a
#define AXES_2(type, a, b, c) type a, type b
#define AXES_3(type, a, b, c) type a, type b, type c

// What differs between the types: which values are the input, and what stands before f.
#define C_1 const
#define C_2
#define C_3 const
#define F_1
#define F_2 const
#define F_3
#define SIZES_1(D, real) AXES_##D(int64_t, n1, n2, n3)
#define SIZES_2 SIZES_1
#define SIZES_3(D, real) int64_t n, AXES_##D(const real *, s, t, u)
#define FIELDS_1(D) .modes = {AXES_##D(, n1, n2, n3)}
#define FIELDS_2 FIELDS_1
#define FIELDS_3(D) .targets = n
#define TARGETS_1(D) NULL
#define TARGETS_2 TARGETS_1
#define TARGETS_3(D) AXES_##D(, s, t, u)

#define PARAMETERS(prefix, real, D, T)                                                             \
  int64_t m, AXES_##D(const real *, x, y, z), C_##T prefix##_complex *c, int sign, real tol,       \
  SIZES_##T(D, real), F_##T prefix##_complex *f, const nufft_opts *opts

#define CALL(real, D, T, count)                                                                    \
  one_shot((nufft_problem){.type = T, .dim = D, .single = sizeof(real) < sizeof(double),           \
                           .tol = tol, .points = m, .vectors = count, .sign = sign,                \
                           FIELDS_##T(D)},                                                         \
           (const void *[6]){AXES_##D(, x, y, z), [3] = TARGETS_##T(D)}, c, f, opts)

#define PAIR(prefix, real, D, T)                                                                   \
  int prefix##D##d##T(PARAMETERS(prefix, real, D, T)) { return CALL(real, D, T, 1); }              \
  int prefix##D##d##T##many(int ntrans, PARAMETERS(prefix, real, D, T)) {                          \
    return CALL(real, D, T, ntrans);                                                               \
  }

#define ONE_SHOTS(D, T) PAIR(nufft, double, D, T) PAIR(nufftf, float, D, T)

ONE_SHOTS(1, 1) ONE_SHOTS(1, 2) ONE_SHOTS(1, 3)
ONE_SHOTS(2, 1) ONE_SHOTS(2, 2) ONE_SHOTS(2, 3)
ONE_SHOTS(3, 1) ONE_SHOTS(3, 2) ONE_SHOTS(3, 3)
// NOLINTEND(bugprone-macro-parentheses)
