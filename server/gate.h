// Decides which CURVE handshakes succeed, as ZeroMQ's ZAP handler (RFC 27). Without one, ZeroMQ
// would admit any key. Belongs to the socket thread, and never blocks.
#ifndef NUFFT_SERVER_GATE_H
#define NUFFT_SERVER_GATE_H

#include "server/keyring.h"

// A socket to poll and, in the end, to close; NULL on failure.
void *gate_open(void *context);

// Answers a waiting handshake, if there is one. Messages from an admitted connection then carry its
// key as their User-Id.
void gate_answer(void *gate, const keyring *admitted);

#endif
