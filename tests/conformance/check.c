#include "tests/conformance/check.h"

#include <math.h>

enum { POOLED_DRAWS = 32, POOLED_DRAWS_IF_LARGE = 8, LARGE_INPUT = 100000 };

// No draw of a transform that keeps the promise exceeds the first bound by this factor.
static const double beyond_chance = 4;

// The first bound is on the mean over draws, so a draw just past it is pooled with further ones.
static void pool_draws(test_errors *errors, test_problem *problem) {
  int draws =
      test_problem_input(problem).length < LARGE_INPUT ? POOLED_DRAWS : POOLED_DRAWS_IF_LARGE;
  test_problem twin = test_problem_create_twin(problem, problem->adjoint);
  while (errors->draws < draws && expect_success(run_once(&twin), &twin)) {
    test_reference reference = test_reference_create(&twin);
    test_errors_add(errors, &twin, &reference);
    test_reference_destroy(&reference);
    test_problem_draw(&twin);
  }
  test_problem_destroy_twin(&twin);
}

bool check_against(test_problem *problem, const test_reference *reference, input_kind kind) {
  test_errors errors = {0};
  test_errors_add(&errors, problem, reference);
  double excess = test_errors_rms(&errors) / test_promised_tolerance(problem);
  if (kind == RANDOM_INPUT && excess > 1 && excess < beyond_chance) pool_draws(&errors, problem);
  if (test_errors_within(&errors, problem, kind == RANDOM_INPUT)) return true;
  suite_fail();
  return false;
}

bool check_output(test_problem *problem, input_kind kind) {
  test_reference reference = test_reference_create(problem);
  bool exact = check_against(problem, &reference, kind);
  test_reference_destroy(&reference);
  return exact;
}

bool check_problem(test_problem *problem, input_kind kind) {
  test_problem_clear_output(problem);
  return expect_success(run_once(problem), problem) && check_output(problem, kind);
}

// Whether an execute repeats its plan's warning is left open.
static bool execute(test_plan plan, test_problem *problem) {
  test_problem_clear_output(problem);
  int status = run_execute(plan, problem);
  return status == NUFFT_OK || expect_success(status, problem);
}

bool check_execute(test_plan plan, test_problem *problem, input_kind kind) {
  return execute(plan, problem) && check_output(problem, kind);
}

// The sum of conj(a) b over one vector. For real data, it is that of the whole spectra.
static double complex inner(const test_problem *p, test_values a, test_values b, int64_t vector) {
  enum { RUN = 64 };
  long double complex total = 0;
  for (int64_t start = vector * a.length, end = start + a.length; start < end; start += RUN) {
    double complex run = 0;
    for (int64_t i = start; i < start + RUN && i < end; i++)
      run += test_problem_multiplicity(p, a, i) * conj(test_value(a, i)) * test_value(b, i);
    total += run;
  }
  return (double complex)(p->real ? creall(total) : total);
}

static double norm(const test_problem *p, test_values values, int64_t vector) {
  return sqrt(creal(inner(p, values, values, vector)));
}

// The right side of the first bound, with the computed output in place of the exact one.
static double error_bound(const test_problem *p, int64_t vector) {
  test_values input = test_problem_input(p), output = test_problem_output(p);
  return test_promised_tolerance(p) *
         fmax(norm(p, output, vector), sqrt((double)output.length) * norm(p, input, vector));
}

bool check_agreement(const test_problem *p, const void *other_output) {
  test_values output = test_problem_output(p), other = output;
  other.data = (void *)other_output;
  for (int64_t v = 0; v < p->vectors; v++) {
    double gap = 0, bound = 2 * error_bound(p, v);
    for (int64_t i = v * output.length; i < (v + 1) * output.length; i++)
      gap = hypot(gap, cabs(test_value(output, i) - test_value(other, i)));
    if (!(gap <= bound))
      return expect(false, "%s: two ways to compute vector %lld differ by %.3g (bound %.3g)",
                    test_problem_describe(p).text, (long long)v, gap, bound);
  }
  return true;
}

// <A u, v> = <u, A* v>. Every output takes part, also where the direct sum is sampled. An error e
// meets a random v in about |e| |v| / sqrt(length), far inside the Cauchy-Schwarz bound.
static void check_identity(const test_problem *forward, const test_problem *backward) {
  const double chance = 10;
  test_values u = test_problem_input(forward), au = test_problem_output(forward);
  test_values v = test_problem_input(backward), av = test_problem_output(backward);
  for (int64_t k = 0; k < forward->vectors && u.length > 0 && v.length > 0; k++) {
    double gap = cabs(inner(forward, au, v, k) - inner(forward, u, av, k));
    double bound =
        chance * fmax(error_bound(forward, k) * norm(forward, v, k) / sqrt((double)v.length),
                      error_bound(backward, k) * norm(forward, u, k) / sqrt((double)u.length));
    if (gap <= bound) continue;
    expect(false, "%s: the adjoint identity is off by %.3g in vector %lld (bound %.3g)",
           test_problem_describe(forward).text, gap, (long long)k, bound);
    return;
  }
}

decades down_to_floor(const test_problem *problem, double step) {
  return (decades){1, problem->single ? 6 : 13, step};
}

// `ways` problems share their points, and so one plan at each tolerance.
static void sweep(test_problem *const *problems, int ways, decades range, input_kind kind) {
  test_reference references[2];
  for (int way = 0; way < ways; way++) references[way] = test_reference_create(problems[way]);
  double original = problems[0]->tol;
  for (int steps = (int)((range.last - range.first) / range.step); steps >= 0; steps--) {
    for (int way = 0; way < ways; way++)
      problems[way]->tol = pow(10, steps * range.step - range.last);
    test_plan plan;
    bool ran = expect_success(run_open(&plan, problems[0]), problems[0]);
    for (int way = 0; way < ways && ran; way++) {
      ran = execute(plan, problems[way]);
      if (ran) check_against(problems[way], &references[way], kind);
    }
    if (ran && ways == 2) check_identity(problems[0], problems[1]);
    expect(test_destroy(plan) == NUFFT_OK, "destroy failed");
  }
  problems[0]->tol = original;
  for (int way = 0; way < ways; way++) test_reference_destroy(&references[way]);
}

void check_sweep(test_problem *problem, decades range, input_kind kind) {
  sweep(&problem, 1, range, kind);
}

void check_both_ways(test_problem *problem, decades range) {
  test_problem twin = test_problem_create_twin(problem, !problem->adjoint);
  sweep((test_problem *[]){problem, &twin}, 2, range, RANDOM_INPUT);
  test_problem_destroy_twin(&twin);
}

void check_case(test_problem parameters) { check_case_down_to_floor(parameters, 100); }

void check_case_down_to_floor(test_problem parameters, double step) {
  if (suite.real && parameters.type == 3) return;
  test_problem problem = make_problem(parameters);
  check_both_ways(&problem, down_to_floor(&problem, step));
  test_problem_destroy(&problem);
}
