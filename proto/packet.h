// The local socket beside each ipc endpoint, on which a packet is one header and may carry a
// descriptor. Nothing here blocks, and no state is shared. Linux only.
#ifndef NUFFT_PROTO_PACKET_H
#define NUFFT_PROTO_PACKET_H

#include "proto/message.h"

#include <sys/un.h>

// False if the endpoint is not ipc, or its path leaves no room for the suffix.
bool packet_address(const char *endpoint, struct sockaddr_un *address);

// -1 on failure.
int packet_socket(void);

// 0, or an errno. `descriptor` is -1 if there is none.
int packet_send(int socket, const proto_header *header, int descriptor);

// 0, or an errno: EPIPE once the peer has closed and all has been read. The header's length is
// that of the packet, even if it did not fit. The caller closes `*descriptor` unless it is -1.
int packet_receive(int socket, proto_header *header, int *descriptor);

#endif
