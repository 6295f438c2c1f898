// The addresses of daemons: their syntax, the default ones, and whether a local one is in use.
// Any thread may ask.
#ifndef NUFFT_PROTO_ENDPOINT_H
#define NUFFT_PROTO_ENDPOINT_H

#include "core/base/error.h"

enum { ENDPOINT_BYTES = 256 };

#define ENDPOINT_OF_SYSTEM "ipc:///run/nufft/nufftd.sock"

// Accepts ipc://PATH and tcp://HOST:PORT, within ENDPOINT_BYTES. `source` names the setting.
int endpoint_check(const char *endpoint, const char *source, error_record *error);

// The path of an ipc endpoint, or NULL for another kind.
const char *endpoint_path(const char *endpoint);

bool endpoint_is_ipv6(const char *endpoint);

// The endpoint of this user's own daemon. Fails unless its folder exists and is the user's alone.
int endpoint_of_user(bool create_folder, char endpoint[ENDPOINT_BYTES], error_record *error);

// 0 if something listens at a checked ipc endpoint, else the errno of connecting. Does not block.
int endpoint_probe(const char *endpoint);

// Turns a failed probe into NUFFT_ERROR_CONNECTION and a sentence.
int endpoint_explain(const char *endpoint, int cause, error_record *error);

// Why ZeroMQ could not bind an endpoint, given its errno.
const char *endpoint_bind_failure(int cause);

#endif
