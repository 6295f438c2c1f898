// The transport of the local socket, PATH.shm, beside each ipc endpoint. It bypasses ZeroMQ, which
// cannot pass a descriptor, and whose I/O threads would add four wake-ups to every call.
#ifndef NUFFT_SERVER_TRANSPORT_LOCAL_SOCKET_H
#define NUFFT_SERVER_TRANSPORT_LOCAL_SOCKET_H

#include "server/transport/transport.h"

extern const transport_ops local_socket_ops;

#endif
