// The two 16-bit floating-point formats, on the host. Narrowing rounds to the nearest, ties to
// even.
#ifndef NUFFT_CORE_BASE_FP16_H
#define NUFFT_CORE_BASE_FP16_H

#include <stdint.h>

typedef union fp16_word {
  uint32_t bits;
  float value;
} fp16_word;

static inline float fp16_widen(uint16_t half) {
  // In a float's place, the exponent is too small by the difference of the biases. That holds for
  // subnormals too, but they would be slow to multiply.
  uint32_t magnitude = half & 0x7fffU;
  fp16_word word = {(magnitude << 13) + (112U << 23)};
  if (magnitude < 0x400) word.value = (float)(int)magnitude * 0x1p-24F;
  if (magnitude >= 0x7c00) word.bits += 112U << 23;
  word.bits |= (half & 0x8000U) << 16;
  return word.value;
}

static inline uint16_t fp16_narrow(float value) {
  fp16_word word = {.value = value};
  uint32_t sign = word.bits >> 16 & 0x8000, magnitude = word.bits &= 0x7fffffff;
  uint32_t half = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // The last place of a float near 0.5 is FP16's smallest step, so the sum rounds a subnormal.
  word.value += 0.5F;
  if (magnitude < 113U << 23) half = word.bits & 0x7ff;
  if (magnitude >= 143U << 23) half = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
  return (uint16_t)(sign | half);
}

static inline float bfloat_widen(uint16_t half) { return (fp16_word){(uint32_t)half << 16}.value; }

static inline uint16_t bfloat_narrow(float value) {
  uint32_t bits = (fp16_word){.value = value}.bits;
  if ((bits & 0x7fffffff) > 0x7f800000) return 0x7fc0;
  return (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

#endif
