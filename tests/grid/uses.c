// The transforms put to work, with answers that are known by other means.
#include "tests/grid/check.h"

#include <math.h>
#include <stdlib.h>

static void polynomial_product(void **state) {
  (void)state;
  enum { TERMS = 500, LENGTH = 1024 };
  test_random random = {3};
  for (int bit_reversed = 0; bit_reversed < 2; bit_reversed++) {
    uint64_t modulus = bit_reversed ? PRIME_64_BITS : PRIME_60_BITS;
    uint64_t factors[2][LENGTH] = {0}, spectra[2][LENGTH], wanted[LENGTH] = {0};
    for (int i = 0; i < 2 * TERMS; i++) factors[i % 2][i / 2] = test_random_bits(&random) % modulus;
    for (int i = 0; i < TERMS; i++)
      for (int j = 0; j < TERMS; j++)
        wanted[i + j] =
            ((unsigned __int128)factors[0][i] * factors[1][j] + wanted[i + j]) % modulus;

    nufft_grid_spec spec = {sizeof spec,
                            NUFFT_NTT,
                            NUFFT_UINT64,
                            .shape = {LENGTH},
                            .batch = 2,
                            .modulus = modulus,
                            .bit_reversed = bit_reversed};
    route_transform(&spec, factors, sizeof factors, spectra, sizeof spectra);
    for (int i = 0; i < LENGTH; i++)
      spectra[0][i] = define_product(spectra[0][i], spectra[1][i], modulus);
    spec.batch = spec.inverse = 1;
    route_transform(&spec, spectra, sizeof wanted, spectra, sizeof wanted);
    assert_memory_equal(spectra[0], wanted, sizeof wanted);
  }
}

enum { PLANES = 12, LINES = 10, COLUMNS = 15, MODES = COLUMNS / 2 + 1, COMPONENTS = 3 };

// Each component of the solution is one wave, on a cube of side 2 pi.
static const int waves[COMPONENTS][3] = {{1, 2, 3}, {-4, 0, 7}, {5, -3, 0}};

static double solution(int index) {
  int point = index / COMPONENTS, plane = point / COLUMNS / LINES, line = point / COLUMNS % LINES;
  const int *k = waves[index % COMPONENTS];
  return sin(1 + 2 * M_PI *
                     (k[0] * plane / (double)PLANES + k[1] * line / (double)LINES +
                      k[2] * (point % COLUMNS) / (double)COLUMNS));
}

static int squared_frequency(int index, int length) {
  return 2 * index > length ? (length - index) * (length - index) : index * index;
}

static void poisson_solve_of_three_components(void **state) {
  (void)state;
  static _Alignas(16) double field[PLANES * LINES * COLUMNS * COMPONENTS];
  static double complex spectrum[PLANES * LINES * MODES * COMPONENTS];
  for (int i = 0; i < TEST_COUNT(field); i++) {
    const int *k = waves[i % COMPONENTS];
    field[i] = -(k[0] * k[0] + k[1] * k[1] + k[2] * k[2]) * solution(i);
  }
  nufft_grid_spec spec = {sizeof spec,
                          NUFFT_RFFT,
                          .dim = 3,
                          .shape = {PLANES, LINES, COLUMNS},
                          .components = COMPONENTS,
                          .batch = 1};
  route_transform(&spec, field, sizeof field, spectrum, sizeof spectrum);
  for (int i = 0; i < TEST_COUNT(spectrum); i++) {
    int mode = i / COMPONENTS;
    int squared = squared_frequency(mode / MODES / LINES, PLANES) +
                  squared_frequency(mode / MODES % LINES, LINES) +
                  squared_frequency(mode % MODES, COLUMNS);
    spectrum[i] = squared ? spectrum[i] / -squared : 0;
  }
  spec.inverse = 1;
  route_transform(&spec, spectrum, sizeof spectrum, field, sizeof field);
  for (int i = 0; i < TEST_COUNT(field); i++)
    if (!(fabs(field[i] - solution(i)) < 1e-13))
      fail_msg("value %d is %.17g, not %.17g", i, field[i], solution(i));
}

// Unscaled, every sum would overflow float16.
static void normalized_float16_does_not_overflow(void **state) {
  (void)state;
  for (int turn = 0; turn < 4; turn++) {
    nufft_grid_spec spec = {
        sizeof spec,    turn % 2 ? NUFFT_FWHT : NUFFT_FFT,   NUFFT_FLOAT16, .inverse = 1,
        .normalize = 1, .shape = {turn / 2 ? 1 << 17 : 256}, .batch = 1};
    grid_array array = array_describe(&spec, false);
    array.block = (grid_block){test_allocate(array_span(&array), 1), array_span(&array), 0};
    for (int64_t i = 0; i < array.points; i++) array_set(&array, array_place(&array, i), 1024);
    assert_status(route_run(&spec, array.block, array.block), NUFFT_OK, route_error());
    assert_true(array_get(&array, (grid_place){0}) == 1024);
    free(array.block.memory);
  }
}

static void submitted_call(void **state) {
  (void)state;
  if (route.engine || route.gpu_arrays) skip();
  double matrix[4] = {1, 2, 3, 4}, data[4] = {1, -7, 10, -7};
  nufft_grid_spec spec = {sizeof spec,        NUFFT_BUTTERFLY,         .shape = {2},
                          .batch = 1,         .input = {.element = 2}, .output = {.element = 2},
                          .matrices = matrix, .matrix_count = 1};
  nufft_request request = NULL;
  nufft_opts opts = route.opts;
  opts.request = &request;
  assert_status(nufft_grid(&spec, data, data, &opts), NUFFT_OK, route_error());
  assert_non_null(request);
  assert_status(nufft_wait(request), NUFFT_OK, route_error());
  assert_memory_equal(data, ((double[]){21, -7, 43, -7}), sizeof data);
}

static int64_t cache_misses(void) {
  nufft_core_status engine = {.size = sizeof engine};
  nufft_status library = {.size = sizeof library};
  assert_int_equal(route.engine ? nufft_core_engine_status(route.engine, &engine)
                                : nufft_get_status(&route.opts, &library),
                   NUFFT_OK);
  return engine.cache_misses + library.cache_misses;
}

static void both_directions_share_a_cache_entry(void **state) {
  (void)state;
  test_random random = {4};
  grid_case test = {.spec = {.transform = NUFFT_RFFT, .dim = 2, .shape = {14, 9}, .batch = 1}};
  int64_t before = cache_misses();
  for (int turn = 0; turn < 4; turn++) {
    test.spec.inverse = turn % 2;
    check_case(test, &random);
  }
  assert_int_equal(cache_misses() - before, 1);
}

int run_use_tests(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(polynomial_product), cmocka_unit_test(poisson_solve_of_three_components),
      cmocka_unit_test(normalized_float16_does_not_overflow), cmocka_unit_test(submitted_call),
      cmocka_unit_test(both_directions_share_a_cache_entry)};
  return cmocka_run_group_tests_name("uses", tests, NULL, NULL);
}
