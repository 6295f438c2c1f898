// Every transform against its definition, over lengths, types, layouts and options.
#include "tests/grid/check.h"

// Dense, padded rows, every few elements, or the batch interleaved.
static nufft_strides draw_strides(const nufft_grid_spec *spec, bool output, test_random *random) {
  grid_array array = array_describe(spec, output);
  int64_t gap = test_random_integer(random, 0, 3), width = array.components;
  switch (test_random_integer(random, 0, 5)) {
  case 0:
    return (nufft_strides){.batch = array.points * width + gap};
  case 1:
    return (nufft_strides){.element = width + 1 + gap % 2};
  case 2:
    return (nufft_strides){.batch = width, .element = array.rows * width + gap % 2};
  default:
    return (nufft_strides){0};
  }
}

static bool toss(test_random *random) { return test_random_bits(random) & 1; }

static void check_any_layout(nufft_grid_spec spec, test_random *random) {
  grid_case test = {spec, .in_place = test_random_integer(random, 0, 2) == 0};
  bool real = spec.transform == NUFFT_RFFT;
  test.spec.input = draw_strides(&spec, false, random);
  test.spec.output = test.in_place && !real ? test.spec.input : draw_strides(&spec, true, random);
  test.shift = real && (test.in_place || route.engine) ? 0 : toss(random);
  check_case(test, random);
}

// Enough rows to fill several tiles and end within one.
static int64_t draw_batch(int64_t points, test_random *random) {
  return test_random_size(random, points > 16384 ? 2 : 40000 / points + 1);
}

// A GPU has a third pass at greater lengths than a CPU could check quickly.
static int longest_bits(void) { return route.on_gpu ? 20 : 17; }

static void sweep_butterflies(int transform, int type) {
  test_random random = {(uint64_t)(10 * transform + type)};
  for (int bits = 0; bits <= longest_bits(); bits++)
    for (int inverse = 0; inverse < 2; inverse++) {
      nufft_grid_spec spec = {.transform = transform,
                              .type = type,
                              .inverse = inverse,
                              .normalize = transform == NUFFT_FWHT && toss(&random),
                              .shape = {1 << bits},
                              .batch = draw_batch(1 << bits, &random)};
      if (transform == NUFFT_BUTTERFLY) spec.matrix_count = inverse == bits % 2 ? bits : 1;
      check_any_layout(spec, &random);
    }
}

static void walsh_hadamard(void **state) {
  (void)state;
  for (int type = NUFFT_FLOAT64; type <= NUFFT_BFLOAT16; type++)
    sweep_butterflies(NUFFT_FWHT, type);
}

static void matrix_butterflies(void **state) {
  (void)state;
  for (int type = NUFFT_FLOAT64; type <= NUFFT_BFLOAT16; type++)
    sweep_butterflies(NUFFT_BUTTERFLY, type);
}

static void zeta_and_mobius(void **state) {
  (void)state;
  sweep_butterflies(NUFFT_ZETA_SUBSET, NUFFT_UINT32);
  sweep_butterflies(NUFFT_ZETA_SUPERSET, NUFFT_UINT32);
}

static void sweep_ntt(int type, const uint64_t primes[3]) {
  test_random random = {(uint64_t)type};
  for (int bits = 0; bits <= longest_bits(); bits++)
    for (int way = 0; way < 4; way++) {
      nufft_grid_spec spec = {.transform = NUFFT_NTT,
                              .type = type,
                              .inverse = way % 2,
                              .bit_reversed = way / 2,
                              .modulus = primes[bits > 18 ? 1 + way % 2 : (bits + way) % 3],
                              .shape = {1 << bits},
                              .batch = draw_batch(1 << bits, &random)};
      check_any_layout(spec, &random);
    }
}

static void ntt_of_32_bits(void **state) {
  (void)state;
  sweep_ntt(NUFFT_UINT32, (const uint64_t[]){0, PRIME_31_BITS, PRIME_32_BITS});
}

static void ntt_of_64_bits(void **state) {
  (void)state;
  sweep_ntt(NUFFT_UINT64, (const uint64_t[]){0, PRIME_62_BITS, PRIME_64_BITS});
}

// The last is the field and root of ML-KEM.
static void ntt_with_small_primes_and_given_roots(void **state) {
  (void)state;
  test_random random = {1};
  static const uint64_t fields[][3] = {{3, 2, 0}, {17, 16, 0}, {17, 8, 2}, {3329, 256, 17}};
  for (int i = 0; i < 4 * TEST_COUNT(fields); i++)
    check_any_layout((nufft_grid_spec){.transform = NUFFT_NTT,
                                       .type = NUFFT_UINT32 + i % 2,
                                       .inverse = i / 2 % 2,
                                       .modulus = fields[i / 4][0],
                                       .shape = {(int64_t)fields[i / 4][1]},
                                       .root = fields[i / 4][2],
                                       .batch = 5},
                     &random);
}

typedef struct test_shape {
  int dim;
  int64_t sizes[3];
} test_shape;

static void sweep_ffts(int transform, int type, const test_shape *shapes, int count) {
  test_random random = {(uint64_t)(10 * transform + type)};
  for (const test_shape *shape = shapes; shape < shapes + count; shape++) {
    nufft_grid_spec spec = {.transform = transform, .type = type, .dim = shape->dim, .batch = 1};
    memcpy(spec.shape, shape->sizes, sizeof spec.shape);
    spec.batch = array_describe(&spec, false).points > 10000 ? 1 : 3;
    for (int turn = 0; turn < 6; turn++) {
      spec.inverse = turn % 2;
      spec.normalize = turn > 1 ? toss(&random) : spec.inverse;
      if (turn == 4) spec.components = (int)spec.batch, spec.batch = 1;
      if (turn < 2)
        check_case((grid_case){.spec = spec}, &random);
      else
        check_any_layout(spec, &random);
    }
  }
}

static void complex_and_real_ffts(int transform) {
  static const test_shape shapes[] = {
      {1, {1}},       {1, {2}},       {1, {15}},      {1, {64}},         {1, {1009}},
      {1, {40000}},   {2, {1, 1}},    {2, {6, 1}},    {2, {1, 9}},       {2, {12, 10}},
      {2, {150, 77}}, {3, {4, 1, 6}}, {3, {5, 6, 7}}, {3, {24, 17, 32}}, {3, {3, 4, 1}}};
  sweep_ffts(transform, NUFFT_FLOAT64, shapes, TEST_COUNT(shapes));
  sweep_ffts(transform, NUFFT_FLOAT32, shapes, TEST_COUNT(shapes));
}

static void complex_ffts(void **state) {
  (void)state;
  complex_and_real_ffts(NUFFT_FFT);
}

static void real_ffts(void **state) {
  (void)state;
  complex_and_real_ffts(NUFFT_RFFT);
}

static void ffts_of_16_bits(void **state) {
  (void)state;
  static const test_shape shapes[] = {{1, {1}},       {1, {2}},       {1, {256}},
                                      {1, {1 << 14}}, {1, {1 << 17}}, {2, {16, 32}},
                                      {3, {4, 1, 8}}, {3, {8, 4, 16}}};
  sweep_ffts(NUFFT_FFT, NUFFT_FLOAT16, shapes, TEST_COUNT(shapes));
  sweep_ffts(NUFFT_FFT, NUFFT_BFLOAT16, shapes, TEST_COUNT(shapes));
}

static void batches_of_fields(void **state) {
  (void)state;
  test_random random = {2};
  for (int turn = 0; turn < 24; turn++)
    check_any_layout((nufft_grid_spec){.transform = turn % 2 ? NUFFT_RFFT : NUFFT_FFT,
                                       .inverse = turn / 2 % 2,
                                       .dim = 2,
                                       .shape = {6, 5},
                                       .components = 3,
                                       .batch = 4},
                     &random);
}

static void columns_of_a_matrix(void **state) {
  (void)state;
  test_random random = {6};
  for (int turn = 0; turn < 16; turn++)
    check_any_layout((nufft_grid_spec){.transform = turn % 2 ? NUFFT_RFFT : NUFFT_FFT,
                                       .inverse = turn / 2 % 2,
                                       .normalize = turn / 8,
                                       .shape = {60},
                                       .components = 37,
                                       .batch = 1},
                     &random);
}

static void check_longest(int transform, int type, int bits) {
  test_random random = {(uint64_t)bits};
  if (!route.on_gpu || !route.engine) skip();
  nufft_grid_spec spec = {.transform = transform, .type = type, .shape = {1 << bits}, .batch = 1};
  if (transform == NUFFT_BUTTERFLY) spec.matrix_count = bits;
  if (transform == NUFFT_NTT) spec.modulus = PRIME_62_BITS;
  check_case((grid_case){spec, .in_place = true}, &random);
}

static void longest_in_two_passes(void **state) {
  (void)state;
  check_longest(NUFFT_BUTTERFLY, NUFFT_FLOAT16, 24);
}

// More tiles than a GPU has blocks.
static void many_tiles_of_16_bits(void **state) {
  (void)state;
  test_random random = {7};
  if (!route.on_gpu || !route.engine) skip();
  check_case((grid_case){.spec = {.transform = NUFFT_FWHT,
                                  .type = NUFFT_BFLOAT16,
                                  .shape = {1 << 14},
                                  .batch = 1001}},
             &random);
}

static void longest_in_three_passes(void **state) {
  (void)state;
  check_longest(NUFFT_NTT, NUFFT_UINT64, 22);
  check_longest(NUFFT_ZETA_SUPERSET, NUFFT_UINT32, 26);
}

int run_sweep_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(walsh_hadamard),
                                     cmocka_unit_test(matrix_butterflies),
                                     cmocka_unit_test(zeta_and_mobius),
                                     cmocka_unit_test(ntt_of_32_bits),
                                     cmocka_unit_test(ntt_of_64_bits),
                                     cmocka_unit_test(ntt_with_small_primes_and_given_roots),
                                     cmocka_unit_test(complex_ffts),
                                     cmocka_unit_test(real_ffts),
                                     cmocka_unit_test(ffts_of_16_bits),
                                     cmocka_unit_test(batches_of_fields),
                                     cmocka_unit_test(columns_of_a_matrix),
                                     cmocka_unit_test(many_tiles_of_16_bits),
                                     cmocka_unit_test(longest_in_two_passes),
                                     cmocka_unit_test(longest_in_three_passes)};
  return cmocka_run_group_tests_name("sweeps", tests, NULL, NULL);
}
