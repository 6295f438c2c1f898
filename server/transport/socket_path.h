// The claim on the files of an ipc endpoint: PATH, PATH.shm and PATH.lock. Binding replaces
// whatever is at a path, so a daemon first takes the lock and makes sure that nothing there is in
// use. None of these does anything for a TCP endpoint. Belongs to the main thread.
#ifndef NUFFT_SERVER_TRANSPORT_SOCKET_PATH_H
#define NUFFT_SERVER_TRANSPORT_SOCKET_PATH_H

#include "proto/endpoint.h"

typedef struct socket_path {
  const char *endpoint;
  bool claimed;
  int lock;
} socket_path;

int socket_path_claim(socket_path *claim, error_record *error);

// Opens the bound sockets to a group, given by name or number.
int socket_path_share(const socket_path *claim, const char *group, error_record *error);

// Removes the sockets and the lock, if they were claimed.
void socket_path_release(socket_path *claim);

#endif
