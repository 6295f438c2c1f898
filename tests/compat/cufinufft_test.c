// libcufinufft.so as cuFINUFFT's wrappers use it: loaded by path, with no header of ours. Arrays
// are on the host; the layer treats GPU pointers no differently.
#include "tests/support/accuracy.h"
#include "tests/support/testing.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// cufinufft_opts as words, so that the offsets are stated independently of the library's struct.
typedef struct options {
  _Alignas(8) int words[22];
} options;
enum { SORT = 3, SUBPROBLEM_SIZE = 10, KERNEL_METHOD = 11, SPREAD_ONLY = 12, MODE_ORDER = 18 };

static void *library;

static void *find(const test_problem *p, const char *suffix) {
  char name[64];
  snprintf(name, sizeof name, "cufinufft%s%s", p->single ? "f" : "", suffix);
  void *function = dlsym(library, name);
  if (!function) fail_msg("%s is not exported", name);
  return function;
}

static options default_options(void) {
  options result;
  memset(&result, 0xFF, sizeof result);
  ((void (*)(options *))dlsym(library, "cufinufft_default_opts"))(&result);
  return result;
}

// A one-shot's prototype follows from its precision, dimension and type, and a leading count.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TYPES_1(type) type
#define TYPES_2(type) type, type
#define TYPES_3(type) type, type, type
#define LIST_1(array) (array)[0]
#define LIST_2(array) (array)[0], (array)[1]
#define LIST_3(array) (array)[0], (array)[1], (array)[2]
#define MANY(item) item,
#define ONE(item)
#define CALL(real, dim, LEAD)                                                                      \
  (p->type == 3 ? ((int (*)(LEAD(int) int64_t, TYPES_##dim(void *), void *, int, real, int64_t,    \
                            TYPES_##dim(void *), void *, const options *))function)(               \
                      LEAD((int)p->vectors) p->points, LIST_##dim(p->coordinates), p->c, p->sign,  \
                      (real)p->tol, p->targets, LIST_##dim(p->coordinates + 3), p->f, opts)        \
                : ((int (*)(LEAD(int) int64_t, TYPES_##dim(void *), void *, int, real,             \
                            TYPES_##dim(int64_t), void *, const options *))function)(              \
                      LEAD((int)p->vectors) p->points, LIST_##dim(p->coordinates), p->c, p->sign,  \
                      (real)p->tol, LIST_##dim(p->modes), p->f, opts))
#define CALL_ANY_DIM(real, LEAD)                                                                   \
  (p->dim == 1 ? CALL(real, 1, LEAD) : p->dim == 2 ? CALL(real, 2, LEAD) : CALL(real, 3, LEAD))
#define MAKEPLAN(real)                                                                             \
  ((int (*)(int, int, const int64_t *, int, int, real, void **, const options *))find(             \
      p, "_makeplan"))(p->type, p->dim, p->modes, p->sign, (int)p->vectors, (real)p->tol, plan,    \
                       opts)
// NOLINTEND(bugprone-macro-parentheses)

static int one_shot(const test_problem *p, const options *opts) {
  char suffix[32];
  snprintf(suffix, sizeof suffix, "%dd%d%s", p->dim, p->type, p->vectors == 1 ? "" : "many");
  void *function = find(p, suffix);
  if (p->vectors == 1) return p->single ? CALL_ANY_DIM(float, ONE) : CALL_ANY_DIM(double, ONE);
  return p->single ? CALL_ANY_DIM(float, MANY) : CALL_ANY_DIM(double, MANY);
}

static int makeplan(const test_problem *p, void **plan, const options *opts) {
  return p->single ? MAKEPLAN(float) : MAKEPLAN(double);
}

static int setpts(const test_problem *p, void *plan) {
  return ((int (*)(void *, int64_t, TYPES_3(void *), int, TYPES_3(void *)))find(p, "_setpts"))(
      plan, p->points, LIST_3(p->coordinates), (int)p->targets, LIST_3(p->coordinates + 3));
}

static int execute(const test_problem *p, void *plan) {
  return ((int (*)(void *, void *, void *))find(p, "_execute"))(plan, p->c, p->f);
}

static int destroy(const test_problem *p, void *plan) {
  return ((int (*)(void *))find(p, "_destroy"))(plan);
}

static int planned(const test_problem *p, const options *opts) {
  void *plan = &plan;
  int code = makeplan(p, &plan, opts);
  if (code) {
    assert_null(plan);
    return code;
  }
  code = setpts(p, plan);
  if (!code) code = execute(p, plan);
  assert_int_equal(destroy(p, plan), 0);
  return code;
}

// Runs one way of calling, and keeps what it printed on stderr.
static char printed[1024];
static int capture(int (*call)(const test_problem *, const options *), const test_problem *p,
                   const options *opts) {
  FILE *file = tmpfile();
  int original = dup(STDERR_FILENO);
  assert_true(file && original >= 0 && dup2(fileno(file), STDERR_FILENO) >= 0);
  int code = call(p, opts);
  dup2(original, STDERR_FILENO);
  close(original);
  memset(printed, 0, sizeof printed);
  assert_true(pread(fileno(file), printed, sizeof printed - 1, 0) >= 0);
  fclose(file);
  return code;
}

static test_problem make_problem(int type, int dim, bool single, int vectors) {
  test_problem p = {.type = type,
                    .dim = dim,
                    .single = single,
                    .sign = vectors == 1 ? 1 : -1,
                    .tol = single ? 1e-4 : 1e-10,
                    .modes = {dim == 1 ? 301 : 21, 16, 9},
                    .points = 400,
                    .targets = type == 3 ? 300 : 0,
                    .vectors = vectors,
                    .random = {7}};
  test_problem_create(&p);
  return p;
}

static void assert_both_ways_exact(test_problem *p, const options *opts) {
  assert_int_equal(one_shot(p, opts), 0);
  assert_true(test_output_is_exact(p));
  test_problem_draw(p);
  assert_int_equal(planned(p, opts), 0);
  assert_true(test_output_is_exact(p));
}

static void all_36_one_shots_and_their_plans_are_exact(void **state) {
  (void)state;
  for (int i = 0; i < 36; i++) {
    test_problem p = make_problem(1 + i % 3, 1 + i / 3 % 3, i / 9 % 2, i < 18 ? 1 : 3);
    assert_both_ways_exact(&p, NULL);
    test_problem_destroy(&p);
  }
}

static void mode_order_counts_and_tuning_does_not(void **state) {
  (void)state;
  options opts = default_options();
  const options expected = {{[SORT] = 1, [SUBPROBLEM_SIZE] = 1024, [KERNEL_METHOD] = 1}};
  assert_memory_equal(&opts, &expected, SPREAD_ONLY * sizeof(int));
  assert_int_equal(opts.words[MODE_ORDER], 0);

  const double upsampling = 1.25;
  memcpy(opts.words, &upsampling, sizeof upsampling);
  for (int word = 2; word < SPREAD_ONLY; word++) opts.words[word] = 3;
  test_problem p = make_problem(1, 2, false, 1);
  p.modeord = opts.words[MODE_ORDER] = 1;
  assert_both_ways_exact(&p, &opts);
  test_problem_destroy(&p);
}

static void assert_fails(const test_problem *p, const options *opts, int code, const char *words) {
  assert_int_equal(capture(planned, p, opts), code);
  assert_non_null(strstr(printed, words));
  if (p->type > 3 || p->dim > 3) return; // no one-shot has such a name
  assert_int_equal(capture(one_shot, p, opts), code);
  assert_non_null(strstr(printed, words));
}

static void errors_have_cufinuffts_codes_and_our_messages(void **state) {
  (void)state;
  test_problem sound = make_problem(1, 2, false, 1), p;
#define ASSERT_FAILS_WITH(change, code, words)                                                     \
  p = sound;                                                                                       \
  change;                                                                                          \
  assert_fails(&p, NULL, code, words)
  ASSERT_FAILS_WITH(p.vectors = 0, 9, " is 0");
  ASSERT_FAILS_WITH(p.type = 4, 10, "type is 4");
  ASSERT_FAILS_WITH(p.dim = 4, 12, "dim is 4");
  ASSERT_FAILS_WITH(p.modes[1] = -1, 14, "modes[1] is -1");
  ASSERT_FAILS_WITH(p.points = (int64_t)1 << 31, 14, "2147483648");
  ASSERT_FAILS_WITH(p.points = -1, 20, " is -1");
  ASSERT_FAILS_WITH(p.tol = NAN, 21, "tol is nan");
  ASSERT_FAILS_WITH(p.c = NULL, 21, "NULL");

  options opts = default_options();
  opts.words[SPREAD_ONLY] = 1;
  assert_fails(&sound, &opts, 21, "gpu_spreadinterponly");
  test_set_real(sound.coordinates[0], false, 123, NAN);
  assert_fails(&sound, NULL, 21, "123");

  assert_int_equal(setpts(&sound, NULL), 16);
  assert_int_equal(execute(&sound, NULL), 16);
  assert_int_equal(destroy(&sound, NULL), 16);
  test_problem_destroy(&sound);
}

static void below_the_floor_it_warns_once_and_succeeds(void **state) {
  (void)state;
  test_problem p = make_problem(2, 1, true, 1);
  p.tol = 1e-8;
  assert_int_equal(capture(planned, &p, NULL), 0);
  assert_non_null(strstr(printed, "warning: tol is 1e-08"));
  assert_true(test_output_is_exact(&p));
  assert_int_equal(capture(one_shot, &p, NULL), 0);
  assert_string_equal(printed, "");
  test_problem_destroy(&p);
}

int main(void) {
  setenv("NUFFT_SERVER", "embedded", 1);
  library = dlopen(test_build_path("lib/nufft/libcufinufft.so").text, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    print_error("%s\n", dlerror());
    return 1;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(all_36_one_shots_and_their_plans_are_exact),
      cmocka_unit_test(mode_order_counts_and_tuning_does_not),
      cmocka_unit_test(errors_have_cufinuffts_codes_and_our_messages),
      cmocka_unit_test(below_the_floor_it_warns_once_and_succeeds)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
