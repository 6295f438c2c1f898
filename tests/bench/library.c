#include "tests/bench/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { TUNED_BATCH = 8 };

bool bench_library_open(bench_library *library, const char *label, const char *path) {
  // Given a bare file name, the loader would answer with the libcufinufft.so that it already has.
  char whole_path[PATH_MAX];
  if (!realpath(path, whole_path)) {
    perror(path);
    return false;
  }
  void *handle = dlopen(whole_path, RTLD_NOW | RTLD_LOCAL);
  library->label = label;
#define FIND(field, name) (library->field = (__typeof__(library->field))dlsym(handle, name))
  if (handle && FIND(default_opts, "cufinufft_default_opts") &&
      FIND(makeplan, "cufinufft_makeplan") && FIND(makeplan_single, "cufinufftf_makeplan") &&
      FIND(setpts[0], "cufinufft_setpts") && FIND(setpts[1], "cufinufftf_setpts") &&
      FIND(execute[0], "cufinufft_execute") && FIND(execute[1], "cufinufftf_execute") &&
      FIND(destroy[0], "cufinufft_destroy") && FIND(destroy[1], "cufinufftf_destroy")) {
    FIND(clear_error, "cudaGetLastError");
    return true;
  }
  fprintf(stderr, "%s\n", dlerror());
  return false;
}

// A refused launch must not be blamed on the library's next call.
static bool succeeded(const bench_plan *plan, int code) {
  if (code && plan->library->clear_error) plan->library->clear_error();
  return code == 0;
}

bool bench_plan_make(bench_plan *plan) {
  const bench_library *library = plan->library;
  const bench_case *shape = &plan->arrays->shape;
  union {
    cufinufft_opts opts;
    char room_for_later_releases[1024];
  } options;
  cufinufft_opts *opts = &options.opts;
  library->default_opts(opts);
  if (plan->setting.method) {
    opts->gpu_method = plan->setting.method;
    opts->upsampfac = plan->setting.oversampling;
    opts->gpu_maxbatchsize = shape->vectors < TUNED_BATCH ? shape->vectors : TUNED_BATCH;
  }
  void *handle = NULL;
  int code = shape->single
                 ? library->makeplan_single(shape->type, shape->dim, shape->modes, 1,
                                            shape->vectors, (float)shape->tol, &handle, opts)
                 : library->makeplan(shape->type, shape->dim, shape->modes, 1, shape->vectors,
                                     shape->tol, &handle, opts);
  plan->handle = code ? NULL : handle;
  return succeeded(plan, code);
}

bool bench_plan_set_points(const bench_plan *plan) {
  const bench_case *shape = &plan->arrays->shape;
  void *const *points = plan->arrays->points, *const *targets = plan->arrays->targets;
  dropin_target_count target_count = shape->type == 3 ? (dropin_target_count)shape->points : 0;
  return succeeded(plan, plan->library->setpts[shape->single](
                             plan->handle, shape->points, points[0], points[1], points[2],
                             target_count, targets[0], targets[1], targets[2]));
}

bool bench_plan_execute(const bench_plan *plan) {
  const bench_arrays *arrays = plan->arrays;
  void *c = arrays->shape.type == 2 ? arrays->output : arrays->input;
  void *f = arrays->shape.type == 2 ? arrays->input : arrays->output;
  return succeeded(plan, plan->library->execute[arrays->shape.single](plan->handle, c, f));
}

bool bench_plan_destroy(bench_plan *plan) {
  void *handle = plan->handle;
  plan->handle = NULL;
  return !handle || succeeded(plan, plan->library->destroy[plan->arrays->shape.single](handle));
}
