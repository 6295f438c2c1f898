#include "tests/grid/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// A poisoned element is NaN, or above every modulus.
enum { GUARD_BYTES = 256, POISON = 0xff, CHEAP_TERMS = 1 << 15, LEAST_SAMPLES = 4 };

// Relative to the size of an output's terms. Rounding errors are random, and these allow about six
// times their usual size.
static const double bounds[] = {[NUFFT_FLOAT64] = 1e-14,
                                [NUFFT_FLOAT32] = 4e-6,
                                [NUFFT_FLOAT16] = 1e-2,
                                [NUFFT_BFLOAT16] = 8e-2};

static bool has_words(const grid_array *array) { return array->type >= NUFFT_UINT32; }

static void fail_case(const grid_case *test, const char *fault, grid_place place) {
  const nufft_grid_spec *s = &test->spec;
  fail_msg("%s at row %" PRId64 ", point %" PRId64 ", component %" PRId64
           "\ntransform %d, type %d, inverse %d, normalize %d, shape %" PRId64 " %" PRId64
           " %" PRId64 ", batch %" PRId64 ", components %d, strides %" PRId64 " %" PRId64
           " and %" PRId64 " %" PRId64 ", modulus %" PRIu64
           ", bit_reversed %d, in place %d, shift %" PRId64,
           fault, place.row, place.point, place.component, s->transform, s->type, s->inverse,
           s->normalize, s->shape[0], s->shape[1], s->shape[2], s->batch, s->components,
           s->input.batch, s->input.element, s->output.batch, s->output.element, s->modulus,
           s->bit_reversed, test->in_place, test->shift);
}

static grid_block poisoned_block(int64_t span, int64_t start) {
  grid_block block = {.bytes = start + span + GUARD_BYTES, .start = start};
  block.memory = memset(test_allocate(block.bytes, 1), POISON, block.bytes);
  return block;
}

static grid_block copy_block(grid_block block) {
  block.memory = memcpy(test_allocate(block.bytes, 1), block.memory, block.bytes);
  return block;
}

// An NTT's input often holds the extremes.
static void draw(const nufft_grid_spec *spec, const grid_array *input, test_random *random) {
  uint64_t modulus = spec->transform == NUFFT_NTT ? define_modulus(spec) : (uint64_t)1 << 32;
  for (int64_t i = 0; i < array_count(input); i++) {
    uint64_t bits = test_random_bits(random);
    if (has_words(input))
      array_set_word(input, array_place(input, i),
                     bits >> 61 ? bits % modulus : bits % 2 * (modulus - 1));
    else
      array_set(input, array_place(input, i),
                (double)(int64_t)bits * 0x1p-63 + I * test_random_real(random, -1, 1));
  }
}

// Near rotations, so that twenty stages neither grow nor lose digits, but with four distinct
// entries.
static void draw_matrices(double *matrices, int count, test_random *random) {
  for (double *m = matrices; m < matrices + 4 * count; m += 4) {
    double angle = test_random_real(random, 0, 2 * M_PI);
    const double rotation[4] = {cos(angle), -sin(angle), sin(angle), cos(angle)};
    for (int i = 0; i < 4; i++) m[i] = rotation[i] * test_random_real(random, 0.97, 1.03);
  }
}

static void compare(const grid_case *test, const grid_array *output, grid_place place,
                    defined_value wanted) {
  double error = cabs(array_get(output, place) - wanted.sum);
  double bound = bounds[output->type] * (wanted.magnitude + cabs(wanted.sum));
  if (output->type == NUFFT_FLOAT16) bound += 0x1p-23; // its smallest step, twice
  if (error <= bound) return;
  char fault[80];
  snprintf(fault, sizeof fault, "the error is %.3g, above %.3g", error, bound);
  fail_case(test, fault, place);
}

// True if every output was checked.
static bool check_definition(const grid_case *test, const grid_array *input,
                             const grid_array *output, test_random *random) {
  int64_t count = array_count(output), affordable = LEAST_SAMPLES + CHEAP_TERMS / input->points;
  bool all = count <= affordable;
  for (int64_t i = 0; i < (all ? count : affordable); i++) {
    int64_t sample = i == 0 ? count - 1 : test_random_integer(random, 0, count - 1);
    grid_place place = array_place(output, all ? i : sample);
    if (!has_words(output))
      compare(test, output, place, define_value(&test->spec, input, place));
    else if (array_get_word(output, place) != define_word(&test->spec, input, place))
      fail_case(test, "the result is wrong", place);
  }
  return all;
}

static void run(const grid_case *test, const nufft_grid_spec *spec, grid_block input,
                grid_block output) {
  if (route_run(spec, input, output)) fail_case(test, route_error(), (grid_place){0});
}

static void check_round_trip(const grid_case *test, const grid_array *input,
                             const grid_array *output) {
  nufft_grid_spec back = test->spec;
  back.inverse = !back.inverse;
  back.normalize = !back.normalize && (back.transform == NUFFT_FFT || back.transform == NUFFT_FWHT);
  back.input = back.output;
  back.output = (nufft_strides){0};
  grid_array again = array_describe(&back, true);
  again.block = poisoned_block(array_span(&again), 0);
  run(test, &back, output->block, again.block);
  for (int64_t i = 0; i < array_count(input); i++) {
    grid_place place = array_place(input, i);
    if (!has_words(input))
      compare(test, &again, place, (defined_value){array_get(input, place), 1});
    else if (array_get_word(&again, place) != array_get_word(input, place))
      fail_case(test, "the round trip is wrong", place);
  }
  free(again.block.memory);
}

// Puts back what the outputs replaced, which must leave the block as it was.
static void check_untouched(const grid_case *test, const grid_array *output, grid_block before) {
  for (int64_t i = 0; i < array_count(output); i++) {
    char *element = array_at(output, array_place(output, i));
    memcpy(element, before.memory + (element - output->block.memory), output->element_bytes);
  }
  if (memcmp(output->block.memory, before.memory, before.bytes) != 0)
    fail_case(test, "memory outside the output changed", (grid_place){0});
}

void check_case(grid_case test, test_random *random) {
  nufft_grid_spec *spec = &test.spec;
  double matrices[4 * 32];
  spec->size = sizeof *spec;
  if (spec->transform == NUFFT_BUTTERFLY) spec->matrices = matrices;
  draw_matrices(matrices, spec->matrix_count, random);

  grid_array input = array_describe(spec, false), output = array_describe(spec, true);
  int64_t input_span = array_span(&input), output_span = array_span(&output);
  if (test.in_place && output_span > input_span) input_span = output_span;
  input.block = poisoned_block(input_span, GUARD_BYTES + test.shift * input.element_bytes);
  draw(spec, &input, random);
  grid_block given = copy_block(input.block);
  output.block = test.in_place
                     ? given
                     : poisoned_block(output_span, GUARD_BYTES + test.shift * output.element_bytes);
  grid_block before = copy_block(output.block);
  run(&test, spec, given, output.block);

  if (!test.in_place && memcmp(given.memory, input.block.memory, given.bytes) != 0)
    fail_case(&test, "the input changed", (grid_place){0});
  // A random spectrum is no real array's, and a real inverse cannot undo a forward scaling.
  bool reversible = spec->transform != NUFFT_RFFT || !(spec->inverse || spec->normalize);
  if (!check_definition(&test, &input, &output, random) && reversible)
    check_round_trip(&test, &input, &output);
  check_untouched(&test, &output, before);
  if (!test.in_place) free(output.block.memory);
  free(before.memory);
  free(given.memory);
  free(input.block.memory);
}
