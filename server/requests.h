// Decodes each message that arrives and acts on it. Belongs to the socket thread.
#ifndef NUFFT_SERVER_REQUESTS_H
#define NUFFT_SERVER_REQUESTS_H

#include "server/peers.h"

// Whatever is wrong with the message becomes its reply.
void request_take(service *service, peer *peer, const void *header, size_t bytes, parcel *parcel);

#endif
