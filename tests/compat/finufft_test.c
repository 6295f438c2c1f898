// libfinufft.so. tests/python/switch_test.py compares it with FINUFFT itself.
#include "tests/compat/dropin.h"

#include <string.h>

enum {
  MODE_ORDER,
  SPREAD_ONLY,
  WARN = 4,
  FFTW = 6,
  SORT,
  UPSAMPLING = 10,
  ATOMIC = 14,
  FORMULA = 16
};

static void the_adjoint_is_exact_in_fft_order(void **state) {
  (void)state;
  options opts = default_options();
  const options expected = {{[WARN] = 1, [FFTW] = 64, [SORT] = 2, 1, 1, [ATOMIC] = -1}};
  assert_memory_equal(&opts, &expected, (FORMULA + 1) * sizeof(int));
  opts.words[MODE_ORDER] = opts.words[FORMULA] = 1;
  for (int i = 0; i < 6; i++) {
    test_problem p = make_problem(1 + i % 3, 2, i / 3, 2);
    p.modeord = 1;
    test_problem_set_direction(&p, true);
    assert_int_equal(planned(&p, &opts), 0);
    assert_true(test_output_is_exact(&p));
    test_problem_destroy(&p);
  }
}

static void errors_have_finuffts_codes_and_our_messages(void **state) {
  (void)state;
  test_problem sound = make_problem(1, 2, false, 1), p = sound;
  p.modes[0] = (int64_t)1 << 40;
  assert_fails(&p, NULL, 2, "modes[0]");
  p = sound;
  p.points = -1;
  assert_fails(&p, NULL, 20, " is -1");
  p.points = (int64_t)1 << 40;
  assert_fails(&p, NULL, 20, "points is");

  options opts = default_options();
  opts.words[SPREAD_ONLY] = opts.words[FORMULA] = 1;
  assert_fails(&sound, &opts, 24, "spread_kerformula");
  assert_int_equal(destroy(&sound, NULL), 1);
  test_problem_destroy(&sound);
}

static void below_the_floor_it_gives_the_warning_code(void **state) {
  (void)state;
  test_problem p = make_problem(1, 1, false, 1);
  p.tol = 1e-16;
  assert_int_equal(capture(one_shot, &p, NULL), 1);
  assert_non_null(strstr(printed, "warning: tol is 1e-16"));
  assert_true(test_output_is_exact(&p));
  void *plan = NULL;
  assert_int_equal(makeplan(&p, &plan, NULL), 1);
  assert_int_equal(setpts(&p, plan), 0);
  assert_int_equal(execute(&p, plan), 0);
  assert_int_equal(destroy(&p, plan), 0);
  test_problem_destroy(&p);
}

int main(void) {
  if (!load_dropin("finufft")) return 1;
  const struct CMUnitTest tests[] = {cmocka_unit_test(all_36_one_shots_and_their_plans_are_exact),
                                     cmocka_unit_test(a_plan_outlives_a_restart_of_the_daemon),
                                     cmocka_unit_test(the_adjoint_is_exact_in_fft_order),
                                     cmocka_unit_test(errors_have_finuffts_codes_and_our_messages),
                                     cmocka_unit_test(below_the_floor_it_gives_the_warning_code)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
