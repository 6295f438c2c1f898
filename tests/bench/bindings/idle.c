// Preloaded, this stands in for libnufft's transforms and returns at once. The time of a call
// through a binding is then what the binding adds.
#include <nufft_status.h>

#define IDLE(name)                                                                                 \
  NUFFT_EXPORT int nufft##name(void) { return 0; }                                                 \
  NUFFT_EXPORT int nufftf##name(void) { return 0; }
#define IDLE_ONE_SHOTS(dim) IDLE(dim##d1many) IDLE(dim##d2many) IDLE(dim##d3many)

IDLE_ONE_SHOTS(1)
IDLE_ONE_SHOTS(2)
IDLE_ONE_SHOTS(3)
IDLE(_execute)
