#include "tests/bench/cpu/library.h"

#include "core/base/clock.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

typedef int make_double(int type, int dim, const int64_t *modes, int sign, int vectors, double tol,
                        void **plan, void *opts);
typedef int make_single(int type, int dim, const int64_t *modes, int sign, int vectors, float tol,
                        void **plan, void *opts);

typedef struct functions {
  void *make;
  int (*set_points)(void *plan, int64_t points, void *x, void *y, void *z, int64_t targets, void *s,
                    void *t, void *u);
  int (*execute)(void *plan, void *c, void *f);
  int (*destroy)(void *plan);
} functions;

static void *find(const library *side, bool single, const char *name) {
  char symbol[64];
  snprintf(symbol, sizeof symbol, "%s%s_%s", side->prefix, single ? "f" : "", name);
  void *function = dlsym(side->handle, symbol);
  if (!function) fprintf(stderr, "The library has no function %s.\n", symbol);
  return function;
}

static int make_plan(const functions *calls, const test_problem *p, void **plan) {
  int vectors = (int)p->vectors;
  if (p->single)
    return ((make_single *)calls->make)(p->type, p->dim, p->modes, p->sign, vectors, (float)p->tol,
                                        plan, NULL);
  return ((make_double *)calls->make)(p->type, p->dim, p->modes, p->sign, vectors, p->tol, plan,
                                      NULL);
}

// In both libraries, status 1 is only a warning about the tolerance.
static int time_once(const functions *calls, const test_problem *p, timing *best) {
  void *plan = NULL, *const *x = p->coordinates;
  double start = clock_seconds();
  int status = make_plan(calls, p, &plan);
  if (status > 1) return status;
  status = calls->set_points(plan, p->points, x[0], x[1], x[2], p->targets, x[3], x[4], x[5]);
  if (status <= 1) status = calls->execute(plan, p->c, p->f);
  double first = clock_seconds();
  if (status <= 1) status = calls->execute(plan, p->c, p->f);
  double second = clock_seconds();
  calls->destroy(plan);
  best->one_shot = fmin(best->one_shot, clock_seconds() - start - (second - first));
  best->execute = fmin(best->execute, second - first);
  return status;
}

bool library_time(const library *side, const test_problem *problem, double seconds, timing *best) {
  bool single = problem->single;
  functions calls = {find(side, single, "makeplan"), find(side, single, "setpts"),
                     find(side, single, "execute"), find(side, single, "destroy")};
  if (!calls.make || !calls.set_points || !calls.execute || !calls.destroy) return false;
  int status = 0;
  double deadline = clock_seconds() + seconds;
  do {
    status = time_once(&calls, problem, best);
  } while (status <= 1 && clock_seconds() < deadline);
  if (status > 1) fprintf(stderr, "A call to %s returned %d.\n", side->prefix, status);
  return status <= 1;
}
