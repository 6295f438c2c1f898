// Authentication: the ZAP handler (ZeroMQ RFC 27) that decides which CURVE handshakes succeed.
// Without one, ZeroMQ would accept any key. Belongs to the socket thread, and never blocks.
#ifndef NUFFT_SERVER_TRANSPORT_ZAP_H
#define NUFFT_SERVER_TRANSPORT_ZAP_H

#include "server/config/keyring.h"

// A socket to poll and, in the end, to close; NULL on failure.
void *zap_open(void *context);

// Answers a waiting handshake, if there is one. Messages from an authenticated connection then
// carry its key as their User-Id.
void zap_authenticate(void *handler, const keyring *allowed);

#endif
