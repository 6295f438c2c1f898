#include "tests/support/calls.h"

int test_makeplan(test_plan *plan, const test_problem *p, nufft_opts opts) {
  opts.modeord = p->modeord;
  opts.real = p->real;
  int vectors = (int)p->vectors;
  if (p->single)
    return nufftf_makeplan(p->type, p->dim, p->modes, p->sign, vectors, (float)p->tol,
                           &plan->singles, &opts);
  return nufft_makeplan(p->type, p->dim, p->modes, p->sign, vectors, p->tol, &plan->doubles, &opts);
}

int test_setpts(test_plan plan, const test_problem *p, const test_placed *arrays) {
  void *const *x = arrays->coordinates;
  if (p->single)
    return nufftf_setpts(plan.singles, p->points, x[0], x[1], x[2], p->targets, x[3], x[4], x[5]);
  return nufft_setpts(plan.doubles, p->points, x[0], x[1], x[2], p->targets, x[3], x[4], x[5]);
}

int test_execute(test_plan plan, const test_problem *p, const test_placed *arrays) {
  if (p->single)
    return (p->adjoint ? nufftf_execute_adjoint : nufftf_execute)(plan.singles, arrays->c,
                                                                  arrays->f);
  return (p->adjoint ? nufft_execute_adjoint : nufft_execute)(plan.doubles, arrays->c, arrays->f);
}

int test_destroy(test_plan plan) {
  return plan.singles ? nufftf_destroy(plan.singles) : nufft_destroy(plan.doubles);
}

// The four functions of one dimension and type take the same arguments.
#define ONE_SHOT(name, ...)                                                                        \
  (p->single ? many ? nufftf##name##many((int)p->vectors, p->points, __VA_ARGS__, f, &opts)        \
                    : nufftf##name(p->points, __VA_ARGS__, f, &opts)                               \
   : many ? nufft##name##many((int)p->vectors, p->points, __VA_ARGS__, f, &opts)                   \
             : nufft##name(p->points, __VA_ARGS__, f, &opts))

int test_one_shot(const test_problem *p, const test_placed *arrays, bool many, nufft_opts opts) {
  opts.modeord = p->modeord;
  opts.real = p->real;
  void *const *x = arrays->coordinates, *c = arrays->c, *f = arrays->f;
  const int64_t *n = p->modes;
  switch (10 * p->dim + p->type) {
  case 11:
    return ONE_SHOT(1d1, x[0], c, p->sign, p->tol, n[0]);
  case 12:
    return ONE_SHOT(1d2, x[0], c, p->sign, p->tol, n[0]);
  case 13:
    return ONE_SHOT(1d3, x[0], c, p->sign, p->tol, p->targets, x[3]);
  case 21:
    return ONE_SHOT(2d1, x[0], x[1], c, p->sign, p->tol, n[0], n[1]);
  case 22:
    return ONE_SHOT(2d2, x[0], x[1], c, p->sign, p->tol, n[0], n[1]);
  case 23:
    return ONE_SHOT(2d3, x[0], x[1], c, p->sign, p->tol, p->targets, x[3], x[4]);
  case 31:
    return ONE_SHOT(3d1, x[0], x[1], x[2], c, p->sign, p->tol, n[0], n[1], n[2]);
  case 32:
    return ONE_SHOT(3d2, x[0], x[1], x[2], c, p->sign, p->tol, n[0], n[1], n[2]);
  default:
    return ONE_SHOT(3d3, x[0], x[1], x[2], c, p->sign, p->tol, p->targets, x[3], x[4], x[5]);
  }
}
