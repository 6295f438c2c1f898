// The claim on the files of an ipc endpoint: PATH, PATH.shm and PATH.lock. Binding replaces
// whatever is at a path, so a daemon touches the sockets only while it has the lock, and only if
// nothing listens at them. None of these does anything for a TCP endpoint. Belongs to the main
// thread.
#ifndef NUFFT_SERVER_TRANSPORT_SOCKET_PATH_H
#define NUFFT_SERVER_TRANSPORT_SOCKET_PATH_H

#include "proto/endpoint.h"

typedef struct socket_path {
  const char *endpoint;
  bool claimed;
  int lock;
} socket_path;

// May be called again, to make sure of a claim whose files someone might have removed.
int socket_path_claim(socket_path *claim, error_record *error);

// Opens the bound sockets to a group, given by name or number.
int socket_path_share(const socket_path *claim, const char *group, error_record *error);

// Removes the sockets, which have been closed, and the lock. It leaves those of another daemon.
void socket_path_release(socket_path *claim);

// Fails if this user could not claim and share the endpoint, but changes nothing. `group` may be
// empty. A daemon that has the lock may be the one to be restarted, so it only sets `*running`.
int socket_path_check(const char *endpoint, const char *group, bool *running, error_record *error);

// True if two endpoints would need the same file.
bool socket_paths_collide(const char *first, const char *second);

#endif
