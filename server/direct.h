// Connections to the direct sockets. They bypass ZeroMQ, which cannot pass a descriptor, and whose
// I/O threads would add four wake-ups to every call. All of this belongs to the socket thread.
#ifndef NUFFT_SERVER_DIRECT_H
#define NUFFT_SERVER_DIRECT_H

#include "server/service.h"

// Takes one waiting connection. False if the process has no descriptor or memory left for it.
bool direct_accept(service *service, int listening);

// Takes one packet from each connection that has any.
void direct_take_packets(service *service);

#endif
