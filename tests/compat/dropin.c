#include "tests/compat/dropin.h"

#include "tests/support/daemon.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *library;
static const char *prefix;

bool load_dropin(const char *name, const char *release) {
  char path[64];
  snprintf(path, sizeof path, "lib/nufft/%s/lib%s.so", release, name);
  setenv("NUFFT_SERVER", "embedded", 1);
  prefix = name;
  library = dlopen(test_build_path(path).text, RTLD_NOW | RTLD_LOCAL);
  if (!library) print_error("%s\n", dlerror());
  return library != NULL;
}

void unload_dropin(void) { assert_int_equal(dlclose(library), 0); }

void *find_function(const test_problem *p, const char *suffix) {
  char name[64];
  snprintf(name, sizeof name, "%s%s%s", prefix, p->single ? "f" : "", suffix);
  void *function = dlsym(library, name);
  if (!function) fail_msg("%s is not exported", name);
  return function;
}

void write_default_options(options *opts) {
  ((void (*)(options *))find_function(&(test_problem){0}, "_default_opts"))(opts);
}

options default_options(void) {
  options result;
  memset(&result, 0xFF, sizeof result);
  write_default_options(&result);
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
  ((int (*)(int, int, const int64_t *, int, int, real, void **, const options *))find_function(    \
      p, "_makeplan"))(p->type, p->dim, p->modes, p->sign, (int)p->vectors, (real)p->tol, plan,    \
                       opts)
// NOLINTEND(bugprone-macro-parentheses)

int one_shot(const test_problem *p, const options *opts) {
  char suffix[32];
  snprintf(suffix, sizeof suffix, "%dd%d%s", p->dim, p->type, p->vectors == 1 ? "" : "many");
  void *function = find_function(p, suffix);
  if (p->vectors == 1) return p->single ? CALL_ANY_DIM(float, ONE) : CALL_ANY_DIM(double, ONE);
  return p->single ? CALL_ANY_DIM(float, MANY) : CALL_ANY_DIM(double, MANY);
}

int makeplan(const test_problem *p, void **plan, const options *opts) {
  return p->single ? MAKEPLAN(float) : MAKEPLAN(double);
}

int setpts(const test_problem *p, void *plan) {
  return ((int (*)(void *, int64_t, TYPES_3(void *), int64_t, TYPES_3(void *)))find_function(
      p, "_setpts"))(plan, p->points, LIST_3(p->coordinates), p->targets,
                     LIST_3(p->coordinates + 3));
}

int execute(const test_problem *p, void *plan) {
  const char *suffix = p->adjoint ? "_execute_adjoint" : "_execute";
  return ((int (*)(void *, void *, void *))find_function(p, suffix))(plan, p->c, p->f);
}

int destroy(const test_problem *p, void *plan) {
  return ((int (*)(void *))find_function(p, "_destroy"))(plan);
}

int planned(const test_problem *p, const options *opts) {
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

char printed[1024];
int capture(int (*call)(const test_problem *, const options *), const test_problem *p,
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

test_problem make_problem(int type, int dim, bool single, int vectors) {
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

void assert_both_ways_exact(test_problem *p, const options *opts) {
  assert_int_equal(one_shot(p, opts), 0);
  assert_true(test_output_is_exact(p));
  test_problem_draw(p);
  assert_int_equal(planned(p, opts), 0);
  assert_true(test_output_is_exact(p));
}

void assert_fails(const test_problem *p, const options *opts, int code, const char *words) {
  assert_int_equal(capture(planned, p, opts), code);
  assert_non_null(strstr(printed, words));
  if (p->type > 3 || p->dim > 3) return; // no one-shot has such a name
  assert_int_equal(capture(one_shot, p, opts), code);
  assert_non_null(strstr(printed, words));
}

void all_36_one_shots_and_their_plans_are_exact(void **state) {
  (void)state;
  for (int i = 0; i < 36; i++) {
    test_problem p = make_problem(1 + i % 3, 1 + i / 3 % 3, i / 9 % 2, i < 18 ? 1 : 3);
    assert_both_ways_exact(&p, NULL);
    test_problem_destroy(&p);
  }
}

void a_plan_outlives_a_restart_of_the_daemon(void **state) {
  (void)state;
  char folder[] = "/tmp/nufft-test-XXXXXX", endpoint[64];
  assert_non_null(mkdtemp(folder));
  snprintf(endpoint, sizeof endpoint, "ipc://%s/socket", folder);
  setenv("NUFFT_SERVER", endpoint, 1);
  test_problem p = make_problem(3, 2, true, 2);
  void *plan = NULL;
  assert_int_equal(makeplan(&p, &plan, NULL), 0);
  for (int round = 0; round < 3; round++) {
    test_daemon daemon;
    assert_true(test_daemon_start(&daemon, "cpu", (const char *[]){"--listen", endpoint, NULL}));
    if (round == 0) assert_int_equal(setpts(&p, plan), 0);
    test_problem_draw(&p);
    assert_int_equal(execute(&p, plan), 0);
    assert_true(test_output_is_exact(&p));
    assert_true(test_daemon_stop(&daemon));
    if (round != 1) continue;
    // A failure while the daemon is away must not cost the plan its points.
    setenv("NUFFT_TIMEOUT", "0.5", 1);
    assert_int_equal(execute(&p, plan), 25);
    unsetenv("NUFFT_TIMEOUT");
  }
  assert_int_equal(destroy(&p, plan), 0);
  test_problem_destroy(&p);
  assert_int_equal(rmdir(folder), 0);
  setenv("NUFFT_SERVER", "embedded", 1);
}
