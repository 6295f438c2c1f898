// The 36 one-shots of a drop-in, as a list for macros. DROPIN_INTERFACE names the header that gives
// the prefix and the option struct.
#ifndef NUFFT_COMPAT_ONE_SHOTS_H
#define NUFFT_COMPAT_ONE_SHOTS_H

#include DROPIN_INTERFACE

// Types and parameter lists, which these macros take, cannot be put in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)

// Parameters or arguments for each axis: AXES_2(int, a, b, c) is `int a, int b`.
#define AXES_1(type, a, b, c) type a
#define AXES_2(type, a, b, c) type a, type b
#define AXES_3(type, a, b, c) type a, type b, type c
#define UNWRAP(...) __VA_ARGS__

// Types 1 and 2 differ only in which of c and f is const.
#define GRID_ONE_SHOT(X, BY, P, real, dim, type, c_type, f_type)                                   \
  X(P, dim, type,                                                                                  \
    (int64_t BY m, AXES_##dim(const real *, x, y, z), c_type * c, int BY sign, real BY tol,        \
     AXES_##dim(int64_t BY, n1, n2, n3), f_type *f),                                               \
    (BY m, AXES_##dim(, x, y, z), c, BY sign, BY tol, AXES_##dim(BY, n1, n2, n3), f),              \
    ((int64_t[]){AXES_##dim(, n1, n2, n3)}), 0)

#define EACH_TYPE(X, BY, P, real, dim)                                                             \
  GRID_ONE_SHOT(X, BY, P, real, dim, 1, const nufft##P##_complex, nufft##P##_complex)              \
  GRID_ONE_SHOT(X, BY, P, real, dim, 2, nufft##P##_complex, const nufft##P##_complex)              \
  X(P, dim, 3,                                                                                     \
    (int64_t BY m, AXES_##dim(const real *, x, y, z), const nufft##P##_complex *c, int BY sign,    \
     real BY tol, int64_t BY n, AXES_##dim(const real *, s, t, u), nufft##P##_complex *f),         \
    (BY m, AXES_##dim(, x, y, z), c, BY sign, BY tol, BY n, AXES_##dim(, s, t, u), f), NULL, n)

// Expands X(P, dim, type, parameters, arguments, modes, targets) for each one-shot and its `many`
// form. P is empty for double precision and f for single. `parameters` and `arguments` are lists in
// parentheses. BY is empty if their numbers come by value, and * if by reference.
#define EACH_ONE_SHOT(X, BY)                                                                       \
  EACH_TYPE(X, BY, , double, 1)                                                                    \
  EACH_TYPE(X, BY, , double, 2)                                                                    \
  EACH_TYPE(X, BY, , double, 3)                                                                    \
  EACH_TYPE(X, BY, f, float, 1)                                                                    \
  EACH_TYPE(X, BY, f, float, 2)                                                                    \
  EACH_TYPE(X, BY, f, float, 3)

#define DECLARE_ONE_SHOT(P, dim, type, parameters, ...)                                            \
  int dropin_run##P##dim##d##type(int vectors, UNWRAP parameters, const dropin_opts *theirs);

// NOLINTEND(bugprone-macro-parentheses)

EACH_ONE_SHOT(DECLARE_ONE_SHOT, )

#endif
