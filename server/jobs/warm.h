// Opens the device and runs the warm shapes, so that their plans are cached and their kernels
// loaded before the daemon reports ready. Knows no operator, and has no state.
#ifndef NUFFT_SERVER_JOBS_WARM_H
#define NUFFT_SERVER_JOBS_WARM_H

#include "core/engine/engine.h"
#include "server/config/settings.h"

// Blocks. The caller destroys `*engine`, even after an error.
int warm_open_engine(const settings *settings, nufft_engine **engine, error_record *error);

#endif
