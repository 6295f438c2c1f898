#include "core/cpu/nufft/routines.h"

extern const cpu_routines cpu_routines_float_baseline, cpu_routines_double_baseline,
    cpu_routines_float_avx2, cpu_routines_double_avx2, cpu_routines_float_avx512,
    cpu_routines_double_avx512;

const cpu_routines *cpu_routines_of(const cpu_device *device, bool single) {
  static const cpu_routines *const routines[][2] = {
      [CPU_BASELINE] = {&cpu_routines_double_baseline, &cpu_routines_float_baseline},
#ifdef __x86_64__
      [CPU_AVX2] = {&cpu_routines_double_avx2, &cpu_routines_float_avx2},
      [CPU_AVX512] = {&cpu_routines_double_avx512, &cpu_routines_float_avx512},
#endif
  };
  return routines[device->instructions][single];
}
