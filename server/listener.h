// The claim on an ipc path. ZeroMQ unlinks whatever is at a path before binding it, so a daemon
// first locks PATH.lock and makes sure that nothing there is in use. Belongs to the main thread.
#ifndef NUFFT_SERVER_LISTENER_H
#define NUFFT_SERVER_LISTENER_H

#include "proto/endpoint.h"

typedef struct listener {
  const char *endpoint;
  bool claimed;
  int lock;
  int direct; // the listening direct socket, once claimed; -1 if the path leaves no room for one
} listener;

// Does nothing for TCP, where binding fails by itself.
int listener_claim(listener *listener, error_record *error);

// Comes before ZeroMQ's bind, so that a client which finds the one socket finds the other too.
int listener_open_direct(listener *listener, error_record *error);

// Opens an endpoint's bound Unix sockets to a group, given by name or number.
int listener_share(const listener *listener, const char *group, error_record *error);

// Removes the sockets and the lock, if they were claimed.
void listener_release(listener *listener);

#endif
