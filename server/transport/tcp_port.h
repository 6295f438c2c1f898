// Finds out whether the daemon could listen on a TCP port, without taking the port from anyone.
// These may block for a second or two, and have no state.
#ifndef NUFFT_SERVER_TRANSPORT_TCP_PORT_H
#define NUFFT_SERVER_TRANSPORT_TCP_PORT_H

#include "core/base/error.h"

#include <netinet/in.h>

typedef struct tcp_port {
  const char *name; // for messages
  bool metrics;     // else it is for ZeroMQ
  union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_storage storage;
  } address;
} tcp_port;

// Reads a checked TCP endpoint as ZeroMQ would, whose host may be an interface.
int tcp_port_resolve(const char *endpoint, tcp_port *port, error_record *error);

// True if one process could not listen on both.
bool tcp_ports_collide(const tcp_port *first, const tcp_port *second);

// Fails unless the port is free, or is held by a daemon. That may be the one to be restarted, so it
// only sets `*running`. If that is set already, a holder that says nothing is taken for the daemon.
int tcp_port_check(const tcp_port *port, bool *running, error_record *error);

#endif
