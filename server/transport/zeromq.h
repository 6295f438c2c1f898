// The transport of ZeroMQ: one ROUTER socket that is bound to every endpoint, ipc or TCP.
#ifndef NUFFT_SERVER_TRANSPORT_ZEROMQ_H
#define NUFFT_SERVER_TRANSPORT_ZEROMQ_H

#include "server/transport/transport.h"

extern const transport_ops zeromq_ops;

#endif
