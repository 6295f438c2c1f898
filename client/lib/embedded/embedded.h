// The engines inside this process: one for each device, opened on first use, shared by all threads
// and kept until the process ends. If the program resets a GPU, a new engine takes the old one's
// place. The old one then only refuses work and frees what its plans held.
#ifndef NUFFT_CLIENT_LIB_EMBEDDED_EMBEDDED_H
#define NUFFT_CLIENT_LIB_EMBEDDED_EMBEDDED_H

#include "core/engine/engine.h"

#include <nufft.h>

typedef struct embedded embedded;

// The engine of that GPU or, for POINTER_HOST, the one that NUFFT_DEVICE names.
int embedded_find(int device, embedded **found, error_record *error);

// The ordinal of its GPU, or POINTER_HOST for the CPU.
int embedded_device(const embedded *embedded);

// Runs a checked job. If an array is resident, the work is ordered on opts->stream; if all are, an
// apply or run job does not block. A bind job sets `*state`, and an apply job reads it.
int embedded_run(embedded *embedded, const job *job, nufft_state **state, const nufft_opts *opts,
                 error_record *error);

void embedded_release(embedded *embedded, nufft_state *state, void *stream);

// Copies between the host and the engine's GPU after the stream's earlier work, and waits.
int embedded_copy(embedded *embedded, void *stream, void *to, const void *from, int64_t bytes,
                  error_record *error);

void embedded_status(embedded *embedded, nufft_core_status *status);

#endif
