// Each mistake gets an error that says which it is.
#include "tests/grid/definitions.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void assert_refused(nufft_grid_spec spec, grid_block input, grid_block output, int code,
                           const char *words) {
  spec.size = sizeof spec;
  int status = route_run(&spec, input, output);
  if (status != code || !strstr(route_error(), words))
    fail_msg("wanted %d with \"%s\", but got %d: %s", code, words, status, route_error());
}

#define ONE(length) .shape = {length}, .batch = 1
#define MATRICES(count, ...)                                                                       \
  .matrix_count = (count), .matrices = (const double[]) { __VA_ARGS__ }
#define NTT(word, length) .transform = NUFFT_NTT, .type = (word), ONE(length)
#define BUTTERFLY .transform = NUFFT_BUTTERFLY, ONE(4)

static void wrong_specs(void **state) {
  (void)state;
  enum { ARGUMENT = NUFFT_ERROR_ARGUMENT, SIZE = NUFFT_ERROR_SIZE };
  const struct {
    int code;
    const char *words;
    nufft_grid_spec spec;
  } cases[] = {
      {ARGUMENT, "transform is 7", {.transform = 7, ONE(4)}},
      {ARGUMENT, "type is -1", {.type = -1, ONE(4)}},
      {ARGUMENT, "batch is 0", {.shape = {4}}},
      {ARGUMENT, "length is 0", {.dim = 2, ONE(4)}},
      {ARGUMENT, "dim is 4", {.dim = 4, ONE(4)}},
      {ARGUMENT, "dim is not set", {.shape = {2, 2}, .batch = 1}},
      {ARGUMENT, "components is -3", {.components = -3, ONE(4)}},
      {SIZE, "from 1 to 2^30", {ONE((int64_t)1 << 31)}},
      {SIZE,
       "the limit for one array",
       {.dim = 3, .shape = {1 << 30, 1 << 30, 1 << 30}, .batch = 9}},
      {SIZE, "a 16-bit FFT needs a power of two", {.type = NUFFT_FLOAT16, ONE(12)}},
      {SIZE, "Hadamard transform needs a power of two", {.transform = NUFFT_FWHT, ONE(12)}},
      {SIZE, "NTT needs a power of two", {NTT(NUFFT_UINT32, 7)}},
      {ARGUMENT,
       "takes float64 or float32",
       {.transform = NUFFT_RFFT, .type = NUFFT_FLOAT16, ONE(4)}},
      {ARGUMENT, "takes uint32", {.transform = NUFFT_ZETA_SUBSET, ONE(4)}},
      {ARGUMENT, "takes one", {.transform = NUFFT_FWHT, .dim = 2, .shape = {2, 2}, .batch = 1}},
      {ARGUMENT, "modulus is set", {.modulus = 17, ONE(4)}},
      {ARGUMENT, "normalize is set", {NTT(NUFFT_UINT32, 4), .normalize = 1}},
      {ARGUMENT, "odd prime", {NTT(NUFFT_UINT32, 1), .modulus = 2}},
      {ARGUMENT, "composite", {NTT(NUFFT_UINT32, 4), .modulus = 561}},
      // It passes the Miller-Rabin test for each prime base up to 31.
      {ARGUMENT, "composite", {NTT(NUFFT_UINT64, 2), .modulus = 3825123056546413051}},
      {ARGUMENT, "does not fit uint32", {NTT(NUFFT_UINT32, 4), .modulus = PRIME_60_BITS}},
      {ARGUMENT, "no root of unity of order 2^5", {NTT(NUFFT_UINT32, 32), .modulus = 17}},
      {ARGUMENT, "lengths up to 2^18", {NTT(NUFFT_UINT64, 1 << 19)}},
      {ARGUMENT, "have order 16", {NTT(NUFFT_UINT32, 16), .modulus = 17, .root = 2}},
      {SIZE, "there are 3 matrices", {BUTTERFLY, .matrix_count = 3}},
      {ARGUMENT, "matrices is NULL", {BUTTERFLY, .matrix_count = 1}},
      {ARGUMENT, "not finite", {BUTTERFLY, MATRICES(1, 1, 0, NAN, 1)}},
      {ARGUMENT, "not finite", {BUTTERFLY, .type = NUFFT_FLOAT32, MATRICES(1, 1e300, 0, 0, 1)}},
      {ARGUMENT, "singular", {BUTTERFLY, .inverse = 1, MATRICES(1, 0.1, 0.3, 0.2, 0.6)}},
      {ARGUMENT,
       "matrices[1] is [[0, 0]",
       {BUTTERFLY, .inverse = 1, MATRICES(2, 1, 0, 0, 1, 0, 0, 1, 1)}},
      {ARGUMENT, "negative", {ONE(4), .input = {.element = -1}}},
      {SIZE, "would span more", {ONE(4), .input = {.element = INT64_MAX}}},
      {ARGUMENT, "overlap itself", {.shape = {4}, .batch = 2, .output = {.batch = 3}}},
  };
  _Alignas(16) char input[256] = {0}, output[256] = {0};
  for (int i = 0; i < TEST_COUNT(cases); i++)
    assert_refused(cases[i].spec, (grid_block){input, sizeof input, 0},
                   (grid_block){output, sizeof output, 0}, cases[i].code, cases[i].words);
}

static void overlapping_arrays(void **state) {
  (void)state;
  _Alignas(16) char memory[256] = {0};
  grid_block whole = {memory, sizeof memory, 0}, later = {memory, sizeof memory, 48};
  assert_refused((nufft_grid_spec){ONE(4)}, whole, later, NUFFT_ERROR_ARGUMENT, "overlap");
  assert_refused((nufft_grid_spec){ONE(4)}, later, whole, NUFFT_ERROR_ARGUMENT, "overlap");
  assert_refused((nufft_grid_spec){ONE(4), .input = {.element = 2}}, whole, whole,
                 NUFFT_ERROR_ARGUMENT, "same strides");
}

// The first is named, whichever tile meets it and in whichever order the input is.
static void unreduced_input(void **state) {
  (void)state;
  for (int turn = 0; turn < 8; turn++) {
    nufft_grid_spec spec = {.transform = NUFFT_NTT,
                            .type = NUFFT_UINT32 + turn % 2,
                            .inverse = turn / 2 % 2,
                            .bit_reversed = 1,
                            .shape = {turn / 4 ? 1 << 15 : 64},
                            .batch = 3};
    grid_array input = array_describe(&spec, false);
    int64_t bytes = array_span(&input);
    input.block = (grid_block){test_allocate(bytes, 1), bytes, 0};
    grid_block output = {test_allocate(bytes, 1), bytes, 0};
    array_set_word(&input, (grid_place){0, 5, 0}, define_modulus(&spec) - 1);
    array_set_word(&input, (grid_place){1, 37, 0}, define_modulus(&spec));
    array_set_word(&input, (grid_place){2, 3, 0}, UINT64_MAX);
    char words[64];
    snprintf(words, sizeof words, "input[%d] is unreduced", (int)spec.shape[0] + 37);
    assert_refused(spec, input.block, output, NUFFT_ERROR_ARGUMENT, words);
    memcpy(output.memory, input.block.memory, bytes);
    assert_refused(spec, output, output, NUFFT_ERROR_ARGUMENT, words);
    // A plan only enqueues, so it cannot look first.
    if (!route.engine) assert_memory_equal(output.memory, input.block.memory, bytes);
    free(output.memory);
    free(input.block.memory);
  }
}

int run_refusal_tests(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(wrong_specs),
                                     cmocka_unit_test(overlapping_arrays),
                                     cmocka_unit_test(unreduced_input)};
  return cmocka_run_group_tests_name("refusals", tests, NULL, NULL);
}
