#include "tests/grid/definitions.h"

#include <math.h>
#include <stdlib.h>

// A floating-point transform's weight is a product of three factors, one for each axis of a grid.
// The butterflies treat their index as such a grid.
typedef struct weights {
  int64_t shape[3];
  double complex *factors[3];
} weights;

static void weigh_fourier(const nufft_grid_spec *spec, int64_t point, weights *weights) {
  nufft_grid_spec full = *spec;
  full.transform = NUFFT_FFT;
  grid_array grid = array_describe(&full, false), output = array_describe(spec, true);
  for (int axis = 2; axis >= 0; point /= output.shape[axis--])
    for (int64_t j = 0, length = grid.shape[axis]; j < weights->shape[axis]; j++) {
      double turns = (double)(j * (point % output.shape[axis]) % length) / (double)length;
      double complex factor = cexp((spec->inverse ? 2 : -2) * M_PI * I * turns);
      bool real_inverse = spec->transform == NUFFT_RFFT && spec->inverse;
      if (spec->normalize || real_inverse) factor /= (double)length;
      // Each of these modes also stands for its conjugate.
      if (real_inverse && axis == 2 && j > 0 && 2 * j < length) factor *= 2;
      weights->factors[axis][j] = factor;
    }
}

static double stage_entry(const nufft_grid_spec *spec, int stage, int64_t row, int64_t column) {
  if (spec->transform == NUFFT_FWHT) return (row & column ? -1 : 1) * (spec->normalize ? 0.5 : 1);
  const double *m = spec->matrices + (spec->matrix_count > 1 ? 4 * stage : 0);
  if (!spec->inverse) return m[2 * row + column];
  return (row == column ? m[3 - 3 * row] : -m[2 * row + column]) / (m[0] * m[3] - m[1] * m[2]);
}

static void weigh_butterflies(const nufft_grid_spec *spec, int64_t point, weights *weights) {
  for (int axis = 2, first = 0; axis >= 0; first += __builtin_ctzll(weights->shape[axis--]))
    for (int64_t j = 0; j < weights->shape[axis]; j++) {
      double factor = 1;
      for (int bit = 0; 1 << bit < weights->shape[axis]; bit++)
        factor *= stage_entry(spec, first + bit, point >> (first + bit) & 1, j >> bit & 1);
      weights->factors[axis][j] = factor;
    }
}

defined_value define_value(const nufft_grid_spec *spec, const grid_array *input,
                           grid_place output) {
  weights weights = {.shape = {input->shape[0], input->shape[1], input->shape[2]}};
  bool fourier = spec->transform <= NUFFT_RFFT;
  if (!fourier && input->points > 1024) {
    weights.shape[1] = input->points / 1024;
    weights.shape[2] = 1024;
  }
  for (int axis = 0; axis < 3; axis++)
    weights.factors[axis] = test_allocate(weights.shape[axis], sizeof(double complex));
  (fourier ? weigh_fourier : weigh_butterflies)(spec, output.point, &weights);

  long double complex sum = 0;
  double squares = 0;
  grid_place place = {output.row, 0, output.component};
  for (int64_t plane = 0; plane < weights.shape[0]; plane++)
    for (int64_t line = 0; line < weights.shape[1]; line++) {
      double complex outer = weights.factors[0][plane] * weights.factors[1][line];
      for (int64_t i = 0; i < weights.shape[2]; i++, place.point++) {
        double complex term = outer * weights.factors[2][i] * array_get(input, place);
        sum += term;
        squares += creal(term) * creal(term) + cimag(term) * cimag(term);
      }
    }
  for (int axis = 0; axis < 3; axis++) free(weights.factors[axis]);
  if (spec->transform == NUFFT_RFFT && spec->inverse) sum = creall(sum);
  return (defined_value){(double complex)sum, sqrt(squares)};
}

uint64_t define_modulus(const nufft_grid_spec *spec) {
  if (spec->modulus) return spec->modulus;
  return spec->type == NUFFT_UINT32 ? PRIME_30_BITS : PRIME_60_BITS;
}

uint64_t define_product(uint64_t a, uint64_t b, uint64_t modulus) {
  return (uint64_t)((unsigned __int128)a * b % modulus);
}

static uint64_t power(uint64_t base, uint64_t exponent, uint64_t modulus) {
  uint64_t result = 1;
  for (int bit = 63; bit >= 0; bit--)
    result = define_product(define_product(result, result, modulus), exponent >> bit & 1 ? base : 1,
                            modulus);
  return result;
}

static uint64_t root_of(const nufft_grid_spec *spec) {
  static const uint64_t generators[][2] = {{3, 2},
                                           {17, 3},
                                           {PRIME_30_BITS, 3},
                                           {PRIME_31_BITS, 31},
                                           {PRIME_32_BITS, 5},
                                           {PRIME_60_BITS, 10},
                                           {PRIME_62_BITS, 3},
                                           {PRIME_64_BITS, 7}};
  uint64_t modulus = define_modulus(spec);
  for (int i = 0; i < TEST_COUNT(generators) && !spec->root; i++)
    if (generators[i][0] == modulus)
      return power(generators[i][1], (modulus - 1) / (uint64_t)spec->shape[0], modulus);
  return spec->root;
}

static int64_t reverse(int64_t position, int64_t length) {
  int64_t reversed = 0;
  for (; length > 1; length /= 2, position /= 2) reversed = 2 * reversed + position % 2;
  return reversed;
}

// By Horner's rule.
static uint64_t define_ntt(const nufft_grid_spec *spec, const grid_array *input,
                           grid_place output) {
  int64_t length = input->points;
  int64_t k = spec->bit_reversed && !spec->inverse ? reverse(output.point, length) : output.point;
  uint64_t modulus = define_modulus(spec), sum = 0;
  uint64_t step = power(root_of(spec), spec->inverse ? length - k : k, modulus);
  for (int64_t j = length - 1; j >= 0; j--) {
    grid_place place = {output.row, spec->bit_reversed && spec->inverse ? reverse(j, length) : j,
                        0};
    sum = (uint64_t)(((unsigned __int128)sum * step + array_get_word(input, place)) % modulus);
  }
  return spec->inverse ? define_product(sum, power(length, modulus - 2, modulus), modulus) : sum;
}

uint64_t define_word(const nufft_grid_spec *spec, const grid_array *input, grid_place output) {
  if (spec->transform == NUFFT_NTT) return define_ntt(spec, input, output);
  uint32_t sum = 0;
  for (int64_t j = 0, k = output.point; j < input->points; j++) {
    if ((j & k) != (spec->transform == NUFFT_ZETA_SUBSET ? j : k)) continue;
    uint32_t term = (uint32_t)array_get_word(input, (grid_place){output.row, j, 0});
    sum += spec->inverse && __builtin_parityll(j ^ k) ? -term : term;
  }
  return sum;
}
