#include "server/transport/tcp_port.h"

#include "proto/context.h"
#include "proto/endpoint.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>
#include <zmq.h>

static bool is_ipv6(const tcp_port *port) { return port->address.any.sa_family == AF_INET6; }

static in_port_t number_of(const tcp_port *port) {
  return is_ipv6(port) ? port->address.ipv6.sin6_port : port->address.ipv4.sin_port;
}

static int refuse(const tcp_port *port, const char *obstacle, error_record *error) {
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot %s on %s: %s",
                     port->metrics ? "serve metrics" : "listen", port->name, obstacle);
}

// Binds a free port of the endpoint's host for a moment, to learn its address. 0, or an errno.
static int bind_any_port(const char *endpoint, char bound[ENDPOINT_BYTES]) {
  snprintf(bound, ENDPOINT_BYTES, "%.*s:*", (int)(strrchr(endpoint, ':') - endpoint), endpoint);
  void *context = zmq_ctx_new();
  void *socket = context && context_can_start() ? zmq_socket(context, ZMQ_PUB) : NULL;
  int ipv6 = endpoint_is_ipv6(endpoint);
  size_t size = ENDPOINT_BYTES;
  bool good = socket && zmq_setsockopt(socket, ZMQ_IPV6, &ipv6, sizeof ipv6) == 0 &&
              zmq_bind(socket, bound) == 0 &&
              zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, bound, &size) == 0;
  int cause = good ? 0 : errno;
  if (socket) zmq_close(socket);
  if (context) zmq_ctx_term(context);
  return cause;
}

int tcp_port_resolve(const char *endpoint, tcp_port *port, error_record *error) {
  *port = (tcp_port){.name = endpoint};
  char bound[ENDPOINT_BYTES];
  int cause = bind_any_port(endpoint, bound);
  if (cause) return refuse(port, endpoint_bind_failure(cause), error);
  *strrchr(bound, ':') = '\0';
  char *host = bound + strlen("tcp://") + endpoint_is_ipv6(bound);
  host[strcspn(host, "]")] = '\0';
  const char *number = strrchr(endpoint, ':') + 1;
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  struct addrinfo *found = NULL;
  cause = getaddrinfo(host, *number == '*' ? "0" : number, &hints, &found);
  if (cause) return refuse(port, gai_strerror(cause), error);
  memcpy(&port->address, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return NUFFT_OK;
}

// True if listening on `wide` takes the address of `other` too.
static bool covers(const tcp_port *wide, const tcp_port *other) {
  if (!is_ipv6(wide))
    return !is_ipv6(other) &&
           (wide->address.ipv4.sin_addr.s_addr == INADDR_ANY ||
            wide->address.ipv4.sin_addr.s_addr == other->address.ipv4.sin_addr.s_addr);
  const struct in6_addr *host = &wide->address.ipv6.sin6_addr;
  // ZeroMQ's wildcard for IPv6 takes IPv4 too.
  if (IN6_IS_ADDR_UNSPECIFIED(host)) return is_ipv6(other) || !wide->metrics;
  return is_ipv6(other) && IN6_ARE_ADDR_EQUAL(host, &other->address.ipv6.sin6_addr);
}

bool tcp_ports_collide(const tcp_port *first, const tcp_port *second) {
  return number_of(first) != 0 && number_of(first) == number_of(second) &&
         (covers(first, second) || covers(second, first));
}

// 0, or an errno. It does not listen, so a daemon can bind the port meanwhile.
static int try_bind(const tcp_port *port) {
  int trial = socket(port->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (trial < 0) return errno;
  setsockopt(trial, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (is_ipv6(port))
    setsockopt(trial, IPPROTO_IPV6, IPV6_V6ONLY, &(int){port->metrics}, sizeof(int));
  int cause = bind(trial, &port->address.any, sizeof port->address) == 0 ? 0 : errno;
  close(trial);
  return cause;
}

// The start of what the port's holder says, as text; empty if it says nothing.
static void read_greeting(const tcp_port *port, char *text, size_t size) {
  static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
  const struct timeval timeout = {.tv_sec = 1};
  memset(text, 0, size);
  int link = socket(port->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (link < 0) return;
  setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  if (connect(link, &port->address.any, sizeof port->address) == 0 &&
      (!port->metrics || send(link, request, strlen(request), MSG_NOSIGNAL) > 0))
    recv(link, text, size - 1, port->metrics ? MSG_WAITALL : 0);
  close(link);
}

int tcp_port_check(const tcp_port *port, bool *running, error_record *error) {
  enum { ZEROMQ_SIGNATURE = 0xFF }; // the first byte that ZeroMQ sends
  int cause = try_bind(port);
  if (cause != EADDRINUSE) return cause ? refuse(port, strerror(cause), error) : NUFFT_OK;
  char greeting[512];
  read_greeting(port, greeting, sizeof greeting);
  bool ours = port->metrics ? strstr(greeting, "# HELP nufft_") != NULL
                            : (unsigned char)*greeting == ZEROMQ_SIGNATURE;
  *running |= ours;
  return ours || (*running && !*greeting) ? NUFFT_OK : refuse(port, strerror(cause), error);
}
