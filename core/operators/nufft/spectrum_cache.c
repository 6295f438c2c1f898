#include "core/operators/nufft/spectrum_cache.h"

#include "core/engine/context.h"

typedef struct recipe {
  const spectrum_shape *shape;
  const kernel_design *design;
} recipe;

cache_key spectrum_cache_key(int kind, const spectrum_shape *shape, const int64_t modes[3],
                             const kernel_design *design) {
  const int64_t *cells = shape->cells;
  return (cache_key){.integers = {JOB_OPERATOR_NUFFT, kind, shape->dim, shape->single, modes[0],
                                  modes[1], modes[2], cells[0], cells[1], cells[2],
                                  (int64_t)(intptr_t)design}};
}

static int create(const backend_call *call, const void *given, void **spectrum, int64_t *bytes) {
  static const nufft_kernel flat = {.transform = {.band = 1, .terms = {1}}};
  const recipe *recipe = given;
  return call->engine->backend->nufft->spectrum_create(
      call, recipe->shape, recipe->design ? &recipe->design->kernel : &flat, spectrum, bytes);
}

static int acquire(const backend_call *call, cache_key key, recipe recipe, cache_entry **spectrum) {
  cache_maker maker = {create, call->engine->backend->nufft->spectrum_destroy, &recipe};
  return cache_acquire(call->engine->cache, call, &key, &maker, spectrum);
}

// The best grid depends on the number of points, so the grid and its kernel extend the problem's
// key.
int spectrum_cache_planned(const backend_call *call, const nufft_problem *problem,
                           const planned *plan, cache_entry **spectrum) {
  spectrum_shape asked = plan->spectrum;
  asked.dim = problem->dim;
  cache_key key = spectrum_cache_key(problem->type, &asked, asked.modes, plan->outer.design);
  key.real = problem->tol;
  return acquire(call, key, (recipe){&plan->spectrum, plan->outer.design}, spectrum);
}

int spectrum_cache_plain(const backend_call *call, const spectrum_shape *shape,
                         cache_entry **spectrum) {
  cache_key key = spectrum_cache_key(SPECTRUM_PLAIN, shape, shape->modes, NULL);
  return acquire(call, key, (recipe){shape, NULL}, spectrum);
}
