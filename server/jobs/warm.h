// Shapes that are run before the daemon reports ready, so that their plans are cached and
// their kernels loaded. Knows no operator, and has no state.
#ifndef NUFFT_SERVER_JOBS_WARM_H
#define NUFFT_SERVER_JOBS_WARM_H

#include "core/engine/engine.h"

// Blocks.
int warm_run(nufft_engine *engine, const char *shape, error_record *error);

#endif
