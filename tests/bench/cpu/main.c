// Times libnufft's CPU back end beside a FINUFFT library that the user supplies.
#include "tests/bench/cpu/library.h"
#include "tests/bench/draw.h"
#include "tests/support/accuracy.h"

#include <nufft.h>

#include <dlfcn.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "usage: cpu_bench [OPTION]... LIBFINUFFT CASES\n"
    "Times the cases of a file such as tests/bench/cases.txt with both libraries.\n"
    "  --filter REGEX  only the cases whose names match\n"
    "  --size N        shrink larger cases to N values in 1D, N/2 in 2D and N/4 in 3D\n"
    "                  (default: 1e6)\n"
    "  --rounds N      turns for each library; the least time counts (default: 3)\n"
    "  --no-check      skip the direct sums that measure the errors\n"
    "OMP_NUM_THREADS sets both thread counts. NUFFT_SERVER times a daemon instead of the\n"
    "embedded engine.\n";

enum { OURS, PEER, SIDES, SEED = 1, USAGE_STATUS = 2 };

// A turn repeats a short case. The pause before it lets the other side's threads stop spinning.
static const double TURN_SECONDS = 0.02;
enum { PAUSE_MICROSECONDS = 15000 };

typedef struct options {
  const char *filter;
  double size, rounds;
  bool check;
} options;

typedef struct summary {
  timing log_sum, worst; // of the speed-ups
  int compared, failed;
} summary;

static bool parse(int count, char **arguments, options *chosen) {
  static const struct option known[] = {{"filter", 1, NULL, 'f'},
                                        {"size", 1, NULL, 's'},
                                        {"rounds", 1, NULL, 'r'},
                                        {"no-check", 0, NULL, 'n'},
                                        {0}};
  for (int option; (option = getopt_long(count, arguments, "", known, NULL)) != -1;) {
    char *rest = "";
    if (option == 'f') chosen->filter = optarg;
    if (option == 's') chosen->size = strtod(optarg, &rest);
    if (option == 'r') chosen->rounds = strtod(optarg, &rest);
    if (option == 'n') chosen->check = false;
    if (option == '?' || *rest) return false;
  }
  return count - optind == 2 && chosen->size >= 1 && chosen->rounds >= 1;
}

// Keeps the number of points per mode, and the number of vectors.
static bench_case shrink(bench_case shape, double size) {
  double modes = (double)(shape.modes[0] * shape.modes[1] * shape.modes[2]);
  double values = shape.vectors * fmax((double)shape.points, modes);
  double share = fmin(1, ldexp(size, 1 - shape.dim) / values);
  shape.points = (int64_t)ceil(share * (double)shape.points);
  for (int axis = 0; axis < shape.dim; axis++)
    shape.modes[axis] = (int64_t)ceil(pow(share, 1.0 / shape.dim) * (double)shape.modes[axis]);
  return shape;
}

static test_problem problem_of(const bench_case *shape) {
  test_problem p = {.type = shape->type,
                    .dim = shape->dim,
                    .single = shape->single,
                    .sign = 1,
                    .tol = shape->tol,
                    .modes = {shape->modes[0], shape->modes[1], shape->modes[2]},
                    .points = shape->points,
                    .targets = shape->points,
                    .vectors = shape->vectors,
                    .random = {SEED}};
  test_problem_create(&p);
  for (int axis = 0; axis < p.dim; axis++)
    for (int64_t i = 0; i < p.points; i++)
      test_set_real(p.coordinates[axis], p.single, i, bench_draw_point(shape, SEED, axis, i));
  return p;
}

static void add_row(summary *total, const timing times[SIDES]) {
  timing gain = {times[PEER].execute / times[OURS].execute,
                 times[PEER].one_shot / times[OURS].one_shot};
  printf(" %9.3f %9.3f %6.2fx %9.3f %9.3f %6.2fx", 1e3 * times[OURS].execute,
         1e3 * times[PEER].execute, gain.execute, 1e3 * times[OURS].one_shot,
         1e3 * times[PEER].one_shot, gain.one_shot);
  total->log_sum.execute += log(gain.execute);
  total->log_sum.one_shot += log(gain.one_shot);
  total->worst.execute = fmin(total->worst.execute, gain.execute);
  total->worst.one_shot = fmin(total->worst.one_shot, gain.one_shot);
  total->compared++;
}

static void compare(const library sides[SIDES], const bench_case *shape, const options *chosen,
                    summary *total) {
  test_problem problem = problem_of(shape);
  test_reference reference = chosen->check ? test_reference_create(&problem) : (test_reference){0};
  timing times[SIDES] = {{INFINITY, INFINITY}, {INFINITY, INFINITY}};
  test_errors errors[SIDES] = {{0}};
  bool passed = true;
  for (int round = 0; passed && round < chosen->rounds; round++)
    for (int side = 0; passed && side < SIDES; side++) {
      test_problem_clear_output(&problem);
      usleep(PAUSE_MICROSECONDS);
      passed = library_time(&sides[side], &problem, TURN_SECONDS, &times[side]);
      if (!passed && side == OURS) fprintf(stderr, "%s\n", nufft_last_error());
      if (passed && chosen->check) test_errors_add(&errors[side], &problem, &reference);
    }
  passed = passed && (!chosen->check || test_errors_within(&errors[OURS], &problem, true));

  printf("%-20s", shape->name);
  if (passed) add_row(total, times);
  for (int side = 0; passed && chosen->check && side < SIDES; side++)
    printf(" %8.2f", test_errors_rms(&errors[side]) / problem.tol);
  puts(passed ? "" : " failed");
  total->failed += !passed;
  test_reference_destroy(&reference);
  test_problem_destroy(&problem);
}

static bool print_heading(const options *chosen) {
  nufft_status status = {.size = sizeof status};
  if (nufft_get_status(NULL, &status) != NUFFT_OK) {
    fprintf(stderr, "%s\n", nufft_last_error());
    return false;
  }
  printf("nufft %s, %s (%s)\n", status.version, status.server, status.description);
  printf("%-20s %19s %27s%s\n", "", "execute, ms", "one-shot, ms",
         chosen->check ? "               error / tol" : "");
  printf("%-20s %9s %9s %17s %9s%s\n", "case", "nufft", "FINUFFT", "nufft", "FINUFFT",
         chosen->check ? "            nufft  FINUFFT" : "");
  return true;
}

int main(int count, char **arguments) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  options chosen = {.size = 1e6, .rounds = 3, .check = true};
  if (!parse(count, arguments, &chosen)) {
    fputs(usage, stderr);
    return USAGE_STATUS;
  }
  library sides[SIDES] = {
      [OURS] = {RTLD_DEFAULT, "nufft"}, [PEER] = {dlopen(arguments[optind], RTLD_NOW), "finufft"}};
  if (!sides[PEER].handle) {
    fprintf(stderr, "%s\n", dlerror());
    return USAGE_STATUS;
  }
  setenv("NUFFT_SERVER", "embedded", 0);
  setenv("NUFFT_DEVICE", "cpu", 1);
  bench_cases cases = bench_cases_read(arguments[optind + 1], chosen.filter);
  summary total = {.worst = {INFINITY, INFINITY}};
  bool ready = cases.count > 0 && print_heading(&chosen);
  for (int i = 0; ready && i < cases.count; i++) {
    bench_case shape = shrink(cases.items[i], chosen.size);
    compare(sides, &shape, &chosen, &total);
  }
  free(cases.items);
  if (total.compared > 0)
    printf("Geometric mean of %d: execute %.2fx (worst %.2fx), one-shot %.2fx (worst %.2fx)\n",
           total.compared, exp(total.log_sum.execute / total.compared), total.worst.execute,
           exp(total.log_sum.one_shot / total.compared), total.worst.one_shot);
  return !ready || total.failed > 0;
}
