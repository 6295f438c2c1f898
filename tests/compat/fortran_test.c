// libfinufft.so's Fortran entry points, called as Fortran calls them: every argument by reference.
#include "tests/compat/dropin.h"

#include <stdio.h>
#include <string.h>

// Each takes at most 14 pointers, and ignores any more. The last that it takes is for its code.
static int call(const test_problem *p, const char *suffix, int count, void *const *given) {
  typedef void subroutine(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                          void *, void *, void *, void *, void *, void *);
  int code = -1;
  void *a[15] = {0};
  memcpy((void *)a, (const void *)given, count * sizeof *a);
  a[count] = &code;
  ((subroutine *)find_function(p, suffix))(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                           a[9], a[10], a[11], a[12], a[13], a[14]);
  return code;
}
#define CALL(p, suffix, ...)                                                                       \
  call(p, suffix, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *), (void *[]){__VA_ARGS__})

static int run_one_shot(test_problem *p, options *opts) {
  int vectors = (int)p->vectors, count = 0;
  float short_tol = (float)p->tol;
  void *a[15];
  if (vectors > 1) a[count++] = &vectors;
  a[count++] = &p->points;
  for (int axis = 0; axis < p->dim; axis++) a[count++] = p->coordinates[axis];
  a[count++] = p->c;
  a[count++] = &p->sign;
  a[count++] = p->single ? (void *)&short_tol : &p->tol;
  if (p->type == 3) a[count++] = &p->targets;
  for (int axis = 0; axis < p->dim; axis++)
    a[count++] = p->type == 3 ? p->coordinates[3 + axis] : &p->modes[axis];
  a[count++] = p->f;
  a[count++] = opts;
  char suffix[32];
  snprintf(suffix, sizeof suffix, "%dd%d%s_", p->dim, p->type, vectors > 1 ? "many" : "");
  return call(p, suffix, count, a);
}

static void run_plan(test_problem *p, options *opts) {
  int vectors = (int)p->vectors;
  float short_tol = (float)p->tol;
  void *plan = NULL, *tol = p->single ? (void *)&short_tol : &p->tol, **x = p->coordinates;
  void *handle = (void *)&plan, *targets = p->type == 3 ? &p->targets : NULL;
  assert_int_equal(
      CALL(p, "_makeplan_", &p->type, &p->dim, p->modes, &p->sign, &vectors, tol, handle, opts), 0);
  assert_int_equal(
      CALL(p, "_setpts_", handle, &p->points, x[0], x[1], x[2], targets, x[3], x[4], x[5]), 0);
  assert_int_equal(CALL(p, p->adjoint ? "_execute_adjoint_" : "_execute_", handle, p->c, p->f), 0);
  assert_int_equal(CALL(p, "_destroy_", handle), 0);
  assert_int_equal(CALL(p, "_execute_", handle, p->c, p->f), 16);
}

static void all_36_one_shots_and_their_plans(void **state) {
  (void)state;
  assert_true(load_dropin("finufft", "2.5"));
  for (int i = 0; i < 3 * 36; i++) {
    test_problem p = make_problem(1 + i % 3, 1 + i / 3 % 3, i / 9 % 2, 1 + i / 18 % 2);
    if (i >= 2 * 36) test_problem_set_direction(&p, true);
    if (i < 36)
      assert_int_equal(run_one_shot(&p, NULL), 0);
    else
      run_plan(&p, NULL);
    assert_true(test_output_is_exact(&p));
    test_problem_destroy(&p);
  }
  unload_dropin();
}

// The type in finufft.fh is shorter than C's struct, and what follows it is the program's own.
static void options_end_where_fortrans_do(void **state) {
  (void)state;
  const struct {
    const char *release;
    size_t words;
  } cases[] = {{"2.3", 16}, {"2.4", 16}, {"2.5", 18}, {"2.6", 18}, {".", 16}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    assert_true(load_dropin("finufft", cases[i].release));
    test_problem p = make_problem(1, 2, i % 2, 1);
    options opts = {0}, expected = default_options();
    size_t end = cases[i].words;
    // As C's fields, these would be half a pair of lock functions, which is refused.
    memset(expected.words + end, 0, sizeof expected - end * sizeof(int));
    opts.words[end] = expected.words[end] = 1;
    CALL(&p, "_default_opts_", &opts);
    assert_memory_equal(&opts, &expected, sizeof opts);
    opts.words[0] = i ? 1 : 2; // 2.3's finufft.fh calls this field debug, and its example sets 2
    p.modeord = opts.words[0] == 1;
    assert_int_equal(run_one_shot(&p, &opts), 0);
    assert_true(test_output_is_exact(&p));
    run_plan(&p, &opts);
    assert_true(test_output_is_exact(&p));
    p.points = -1;
    assert_int_equal(run_one_shot(&p, &opts), 20);
    test_problem_destroy(&p);
    unload_dropin();
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(all_36_one_shots_and_their_plans),
                                     cmocka_unit_test(options_end_where_fortrans_do)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
