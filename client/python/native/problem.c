#include "client/python/native/problem.h"

bool problem_read(const char *bytes, size_t size, problem *problem) {
  if (size < sizeof *problem) return false;
  memcpy(problem, bytes, sizeof *problem);
  if (size > sizeof *problem) problem->opts.server = bytes + sizeof *problem;
  return size == sizeof *problem || !bytes[size - 1];
}

// clang-format off
#define AXES_1(a) (a)[0]
#define AXES_2(a) (a)[0], (a)[1]
#define AXES_3(a) (a)[0], (a)[1], (a)[2]
#define SIZES_1(D) AXES_##D(p->sizes)
#define SIZES_2 SIZES_1
#define SIZES_3(D) p->sizes[0], AXES_##D(inputs + 1 + (D))

#define CALL(prefix, tol, D, T)                                                                    \
  prefix##D##d##T##many(p->vectors, p->points, AXES_##D(inputs + 1), c, p->sign, tol,              \
                        SIZES_##T(D), f, &p->opts)

#define CASE(D, T)                                                                                 \
  case 10 * (D) + (T):                                                                             \
    return p->single ? CALL(nufftf, (float)p->eps, D, T) : CALL(nufft, p->eps, D, T);

int problem_run(const problem *problem, void *const *inputs, void *output) {
  const struct problem *p = problem;
  if (!p->vectors) return NUFFT_OK;
  void *c = p->type == 2 ? output : inputs[0], *f = p->type == 2 ? inputs[0] : output;
  switch (10 * p->dim + p->type) {
    CASE(1, 1) CASE(1, 2) CASE(1, 3)
    CASE(2, 1) CASE(2, 2) CASE(2, 3)
    CASE(3, 1) CASE(3, 2) CASE(3, 3)
    default: return NUFFT_ERROR_ARGUMENT;
  }
}
