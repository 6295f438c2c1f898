// Makes it safe to start a ZeroMQ context. Any thread may call it.
#ifndef NUFFT_PROTO_CONTEXT_H
#define NUFFT_PROTO_CONTEXT_H

#include <stdbool.h>

// A context starts with its first socket, and aborts the process if it cannot have its threads and
// descriptors. This takes as many for a moment. If that fails, it returns false and sets errno.
bool context_can_start(void);

#endif
