#include "proto/packet.h"

#include "proto/endpoint.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

typedef union control {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(sizeof(int))];
} control;

bool packet_address(const char *endpoint, struct sockaddr_un *address) {
  const char *path = endpoint_path(endpoint);
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  return path && snprintf(address->sun_path, sizeof address->sun_path, "%s.shm", path) <
                     (int)sizeof address->sun_path;
}

int packet_socket(void) {
  return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int packet_send(int socket, const proto_header *header, int descriptor) {
  struct iovec data = {(void *)header->data, header->bytes};
  struct msghdr packet = {.msg_iov = &data, .msg_iovlen = 1};
  control control = {.bytes = {0}};
  if (descriptor >= 0) {
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    packet.msg_control = &control;
    packet.msg_controllen = sizeof control;
  }
  return sendmsg(socket, &packet, MSG_NOSIGNAL) < 0 ? errno : 0;
}

int packet_receive(int socket, proto_header *header, int *descriptor) {
  struct iovec data = {header->data, sizeof header->data};
  control control;
  // Room for exactly one descriptor, so that the kernel closes any others.
  struct msghdr packet = {.msg_iov = &data,
                          .msg_iovlen = 1,
                          .msg_control = &control,
                          .msg_controllen = CMSG_LEN(sizeof(int))};
  *descriptor = -1;
  ssize_t bytes = 0;
  // A reset is reported once, ahead of the peer's last packets.
  do bytes = recvmsg(socket, &packet, MSG_TRUNC | MSG_CMSG_CLOEXEC);
  while (bytes < 0 && errno == ECONNRESET);
  if (bytes < 0) return errno;
  if (CMSG_FIRSTHDR(&packet) && control.header.cmsg_type == SCM_RIGHTS)
    memcpy(descriptor, CMSG_DATA(&control.header), sizeof *descriptor);
  header->bytes = (size_t)bytes;
  return bytes > 0 ? 0 : EPIPE;
}
