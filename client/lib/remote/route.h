// Where calls on host arrays go: a daemon's endpoint, or the embedded engine. Any thread may ask.
#ifndef NUFFT_CLIENT_LIB_REMOTE_ROUTE_H
#define NUFFT_CLIENT_LIB_REMOTE_ROUTE_H

#include "proto/endpoint.h"

typedef struct route {
  char server[ENDPOINT_BYTES];
  const char *chosen_by;
} route;

// `named` is opts.server. With neither it nor NUFFT_SERVER, the process discovers its route once.
int route_choose(const char *named, route *route, error_record *error);

bool route_is_embedded(const route *route);

// The server in the file `config`, else the first of the two endpoints where a daemon listens, else
// the embedded engine. `user` is NULL if the user has no endpoint.
int route_discover(const char *config, const char *user, const char *system, route *route,
                   error_record *error);

#endif
