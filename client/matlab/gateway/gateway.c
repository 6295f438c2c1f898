// The MEX function behind the .m files, which alone can reach it. Its first argument is a command:
//
//   result = gateway('transform', type, dim, {x y z s t u}, data, isign, eps, modes, opts)
//   number = gateway('makeplan', type, modes or dim, isign, ntrans, eps, opts)
//            gateway('setpts', number, {x y z s t u})
//   result = gateway('execute', number, data, adjoint)
//   [f, figures] = gateway('solve', number, data, weights, maps, tikhonov, iterations, rtol)
//            gateway('destroy', number)
#include "problem.h"

// Past any limit of libnufft's, and exact in a double.
static const int64_t most_modes = (int64_t)1 << 52;

static void read_modes(const mxArray *value, problem *problem) {
  array modes = array_read("the number of modes", value);
  if (modes.count != problem->dim || modes.on_gpu)
    fail("argument", "each number of modes must be one number on the host");
  const double *sizes = array_data(&modes, false, false);
  for (int axis = 0; axis < problem->dim; axis++)
    problem->modes[axis] = read_count(modes.name, sizes[axis], most_modes);
}

static int read_sign(const mxArray *value) { return read_real("isign", value) >= 0 ? 1 : -1; }

// ---- One-shots ----

#define AXES_1(array) (array)[0]
#define AXES_2(array) (array)[0], (array)[1]
#define AXES_3(array) (array)[0], (array)[1], (array)[2]
#define CALL(prefix, real, D, T, ...)                                                              \
  prefix##D##d##T##many(p->vectors, p->points, AXES_##D(axes), c, p->sign, (real)p->tol,           \
                        __VA_ARGS__, f, &p->opts)
#define CALL_TYPE(prefix, real, D)                                                                 \
  (p->type == 1   ? CALL(prefix, real, D, 1, AXES_##D(p->modes))                                   \
   : p->type == 2 ? CALL(prefix, real, D, 2, AXES_##D(p->modes))                                   \
                  : CALL(prefix, real, D, 3, p->targets, AXES_##D(axes + 3)))
#define CALL_DIM(prefix, real)                                                                     \
  (p->dim == 1   ? CALL_TYPE(prefix, real, 1)                                                      \
   : p->dim == 2 ? CALL_TYPE(prefix, real, 2)                                                      \
                 : CALL_TYPE(prefix, real, 3))

static int call_one_shot(const problem *p, void *const axes[6], void *c, void *f) {
  return p->single ? CALL_DIM(nufftf, float) : CALL_DIM(nufft, double);
}

static mxArray *transform(const mxArray *const *arguments) {
  problem p = {.type = (int)mxGetScalar(arguments[0]),
               .dim = (int)mxGetScalar(arguments[1]),
               .sign = read_sign(arguments[4]),
               .tol = read_real("eps", arguments[5])};
  read_options(arguments[7], &p);
  coordinates points = read_coordinates(arguments[2], &p);
  bool writes_c = p.type == 2;
  array input = array_read(writes_c ? "f" : "c", arguments[3]);
  if (p.type == 1) read_modes(arguments[6], &p);
  if (p.type == 2) memcpy(p.modes, input.sizes, sizeof p.modes);
  if (p.type == 2 && p.dim == 1 && input.count == input.sizes[1]) p.modes[0] = input.count;
  p.vectors = count_vectors(&input, !writes_c, &p);

  p.single = input.element == mxSINGLE_CLASS;
  bool on_gpu = input.on_gpu;
  for (int i = 0; i < 6; i++) {
    p.single &= !points.arrays[i].value || points.arrays[i].element == mxSINGLE_CLASS;
    on_gpu |= points.arrays[i].on_gpu;
  }
  convert_coordinates(&points, &p);
  void *source = array_data(&input, p.single, true);
  array output = create_output(writes_c, on_gpu, &p);
  check_status(writes_c ? call_one_shot(&p, points.data, output.data, source)
                        : call_one_shot(&p, points.data, source, output.data));
  return output.value;
}

// ---- Plans ----

// The interpreter knows a plan by a number that is never reused, so a stale one is only an error.
typedef struct plan {
  struct plan *next;
  double number;
  problem problem;
  bool has_points;
  nufft_plan in_double; // one of these two is NULL
  nufftf_plan in_single;
} plan;

static plan *plans;

static plan **link_to_plan(const mxArray *number) {
  double wanted = mxIsEmpty(number) ? 0 : mxGetScalar(number);
  plan **link = &plans;
  while (*link && (*link)->number != wanted) link = &(*link)->next;
  return link;
}

static plan *find_plan(const mxArray *number) {
  plan *found = *link_to_plan(number);
  if (!found) fail("state", "the plan has been deleted");
  return found;
}

static mxArray *make_plan(const mxArray *const *arguments) {
  static double plans_made;
  problem p = {.type = (int)read_count("type", read_real("type", arguments[0]), INT32_MAX),
               .sign = read_sign(arguments[2]),
               .vectors = (int)read_count("ntrans", read_real("ntrans", arguments[3]), INT32_MAX),
               .tol = read_real("eps", arguments[4])};
  double dim =
      p.type == 3 ? read_real("dim", arguments[1]) : (double)mxGetNumberOfElements(arguments[1]);
  p.dim = (int)read_count("dim", dim, 3);
  if (p.type != 3) read_modes(arguments[1], &p);
  read_options(arguments[5], &p);

  plan made = {.next = plans, .number = ++plans_made, .problem = p};
  int status = p.single ? nufftf_makeplan(p.type, p.dim, p.modes, p.sign, p.vectors, (float)p.tol,
                                          &made.in_single, &p.opts)
                        : nufft_makeplan(p.type, p.dim, p.modes, p.sign, p.vectors, p.tol,
                                         &made.in_double, &p.opts);
  check_status(status);
  plan *kept = mxMalloc(sizeof *kept);
  mexMakeMemoryPersistent(kept);
  *kept = made;
  if (!mexIsLocked()) mexLock(); // or `clear all` would unload the list
  plans = kept;
  return mxCreateDoubleScalar(made.number);
}

static void set_points(const mxArray *const *arguments) {
  plan *plan = find_plan(arguments[0]);
  problem *p = &plan->problem;
  plan->has_points = false;
  coordinates points = read_coordinates(arguments[1], p);
  for (int i = 0; i < 6; i++)
    if (p->single && points.arrays[i].count > 0 && points.arrays[i].element == mxDOUBLE_CLASS)
      fail("argument",
           "%s is double, and rounding it would lose accuracy; convert it to single, or make a "
           "double plan",
           points.arrays[i].name);
  convert_coordinates(&points, p);
  void *const *axes = points.data;
  check_status(
      p->single
          ? nufftf_setpts(plan->in_single, p->points, AXES_3(axes), p->targets, AXES_3(axes + 3))
          : nufft_setpts(plan->in_double, p->points, AXES_3(axes), p->targets, AXES_3(axes + 3)));
  plan->has_points = true;
}

static const plan *find_plan_with_points(const mxArray *number) {
  const plan *found = find_plan(number);
  if (!found->has_points) fail("state", "the plan has no points; setpts must succeed first");
  return found;
}

static array read_data(const mxArray *value, bool is_c, const problem *p) {
  array input = array_read("data", value);
  int vectors = count_vectors(&input, is_c, p);
  if (input.count > 0 && vectors != p->vectors)
    fail("size", "data holds %d vectors, but ntrans is %d", vectors, p->vectors);
  return input;
}

static mxArray *execute(const mxArray *const *arguments) {
  const plan *plan = find_plan_with_points(arguments[0]);
  const problem *p = &plan->problem;
  bool adjoint = mxGetScalar(arguments[2]) != 0, writes_c = (p->type == 2) != adjoint;
  array input = read_data(arguments[1], !writes_c, p);
  void *source = array_data(&input, p->single, true);
  array output = create_output(writes_c, input.on_gpu, p);
  void *c = writes_c ? output.data : source, *f = writes_c ? source : output.data;
  int status = p->single
                   ? (adjoint ? nufftf_execute_adjoint : nufftf_execute)(plan->in_single, c, f)
                   : (adjoint ? nufft_execute_adjoint : nufft_execute)(plan->in_double, c, f);
  if (status != NUFFT_WARNING_TOLERANCE) check_status(status); // makeplan has warned
  return output.value;
}

// From the weights on. An empty value keeps its default.
static nufft_solve_opts read_solve_options(const mxArray *const *arguments, const problem *p) {
  nufft_solve_opts opts;
  nufft_default_solve_opts(&opts);
  array weights = array_read("weights", arguments[0]), maps = array_read("maps", arguments[1]);
  if (weights.count > 0 && weights.count != p->points)
    fail("size", "weights has %lld entries, but there are %lld points", (long long)weights.count,
         (long long)p->points);
  if (weights.count > 0) opts.weights = array_data(&weights, p->single, false);
  if (maps.count > 0) {
    opts.coils = count_vectors(&maps, false, p);
    opts.maps = array_data(&maps, p->single, true);
  }
  if (!mxIsEmpty(arguments[2])) opts.tikhonov = read_real("tikhonov", arguments[2]);
  if (!mxIsEmpty(arguments[3]))
    opts.iterations =
        (int)read_count("iterations", read_real("iterations", arguments[3]), INT32_MAX);
  if (!mxIsEmpty(arguments[4])) opts.rtol = read_real("rtol", arguments[4]);
  return opts;
}

static void solve(const mxArray *const *arguments, mxArray *results[2]) {
  const plan *plan = find_plan_with_points(arguments[0]);
  const problem *p = &plan->problem;
  if (p->type != 2) fail("argument", "the plan is of type %d, but must be of type 2", p->type);
  array input = read_data(arguments[1], true, p);
  nufft_solve_opts opts = read_solve_options(arguments + 2, p);
  void *source = array_data(&input, p->single, true);
  problem images = *p;
  if (opts.coils) images.vectors /= opts.coils; // libnufft refuses a remainder
  array output = create_output(false, input.on_gpu, &images);
  nufft_solve_report report = {.size = sizeof report};
  int status = p->single ? nufftf_solve(plan->in_single, source, output.data, &opts, &report)
                         : nufft_solve(plan->in_double, source, output.data, &opts, &report);
  if (status == NUFFT_WARNING_TOLERANCE)
    mexWarnMsgIdAndTxt("nufft:convergence", "%s", nufft_last_error());
  else
    check_status(status);
  double figures[] = {report.converged, report.iterations, report.residual, report.toeplitz};
  results[0] = output.value;
  results[1] = mxCreateDoubleMatrix(1, sizeof figures / sizeof *figures, mxREAL);
  memcpy(mxGetData(results[1]), figures, sizeof figures);
}

static void destroy(const mxArray *const *arguments) {
  plan **link = link_to_plan(arguments[0]), *plan = *link;
  if (!plan) return;
  *link = plan->next;
  nufft_destroy(plan->in_double);
  nufftf_destroy(plan->in_single);
  mxFree(plan);
}

NUFFT_EXPORT void mexFunction(int nlhs, mxArray *plhs[], int nrhs, const mxArray *prhs[]) {
  char command[16] = "";
  if (nrhs > 0) mxGetString(prhs[0], command, sizeof command);
  if (strcmp(command, "transform") == 0 && nrhs == 9)
    plhs[0] = transform(prhs + 1);
  else if (strcmp(command, "makeplan") == 0 && nrhs == 7)
    plhs[0] = make_plan(prhs + 1);
  else if (strcmp(command, "setpts") == 0 && nrhs == 3)
    set_points(prhs + 1);
  else if (strcmp(command, "execute") == 0 && nrhs == 4)
    plhs[0] = execute(prhs + 1);
  else if (strcmp(command, "solve") == 0 && nrhs == 8 && nlhs == 2)
    solve(prhs + 1, plhs);
  else if (strcmp(command, "destroy") == 0 && nrhs == 2)
    destroy(prhs + 1);
  else
    fail("argument", "the gateway is of another release; run nufft_build");
  arrays_release();
}
