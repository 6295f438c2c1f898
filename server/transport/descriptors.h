// Keeps clients from using up the process's descriptors. The kernel always gives the lowest free
// number, so a descriptor's number says how full the table is, and nothing need be counted. The top
// of the table is cut into four equal bands. From the bottom up, the table is for:
//
//   1. connections that are served, which have all that is below the bands;
//   2. ZeroMQ connections that are kept for a moment, to be told that there is no room;
//   3. shared segments, until they are mapped;
//   4. connections to the local socket and to metrics that are kept for a moment;
//   5. the daemon itself.
//
// Each may also use what is free below it. The socket thread calls these functions.
#ifndef NUFFT_SERVER_TRANSPORT_DESCRIPTORS_H
#define NUFFT_SERVER_TRANSPORT_DESCRIPTORS_H

#include "core/base/error.h"

// Raises the process's limit as far as it may. Comes before any other thread starts.
void descriptors_init(void);

// Fails if the limit leaves room for no client at all, once `unopened` more descriptors are open.
int descriptors_check_start(int unopened, error_record *error);

// These fail, with the limit, unless a client may keep a descriptor of that number.
int descriptors_check_connection(int descriptor, error_record *error);
int descriptors_check_segment(int descriptor, error_record *error);

// False if a connection that the socket thread accepted now would have to be closed unanswered.
bool descriptors_can_accept(void);

// Ends the connections that have had their moment. Called a few times a second.
void descriptors_tick(void);

#endif
