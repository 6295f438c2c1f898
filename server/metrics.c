#include "server/metrics.h"

#include "server/log.h"
#include "server/reports.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONNECTIONS = 16, IDLE_SECONDS = 10 };

static void print_metric(FILE *page, const char *name, const char *help, double value) {
  fprintf(page, "# HELP nufft_%s %s\n# TYPE nufft_%s %s\nnufft_%s %.17g\n", name, help, name,
          strstr(name, "_total") ? "counter" : "gauge", name, value);
}

// NULL if there is no memory.
static struct MHD_Response *make_page(const service *service) {
  char *text = NULL;
  size_t bytes = 0;
  FILE *page = open_memstream(&text, &bytes);
  if (!page) return NULL;
  proto_figures figures = reports_figures(service);
#define PRINT(type, field, name, help) print_metric(page, name, help, (double)figures.field);
  PROTO_FIGURES(PRINT)
  struct MHD_Response *response =
      fclose(page) ? NULL : MHD_create_response_from_buffer(bytes, text, MHD_RESPMEM_MUST_COPY);
  free(text);
  if (response) MHD_add_response_header(response, "Content-Type", "text/plain; version=0.0.4");
  return response;
}

static enum MHD_Result answer(void *service, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *body_bytes, void **state) {
  (void)version, (void)body, (void)body_bytes, (void)state;
  static char hint[] = "Try GET /metrics\n";
  bool found = strcmp(method, "GET") == 0 && strcmp(path, "/metrics") == 0;
  struct MHD_Response *response =
      found ? make_page(service)
            : MHD_create_response_from_buffer(sizeof hint - 1, hint, MHD_RESPMEM_PERSISTENT);
  if (!response) return MHD_NO;
  enum MHD_Result result =
      MHD_queue_response(connection, found ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND, response);
  MHD_destroy_response(response);
  return result;
}

static int resolve(const char *setting, struct addrinfo **address, error_record *error) {
  char host[SETTINGS_TEXT_BYTES], port[8];
  struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  int end = 0;
  if ((sscanf(setting, "[%255[^]]]:%7[0-9]%n", host, port, &end) == 2 ||
       sscanf(setting, "%255[^:]:%7[0-9]%n", host, port, &end) == 2) &&
      !setting[end] && strtol(port, NULL, 10) < 65536 &&
      getaddrinfo(host, port, &hints, address) == 0)
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "metrics is \"%.60s\", but must be a numeric address and a port, such as "
                     "127.0.0.1:9757",
                     setting);
}

int metrics_check_address(const char *text, error_record *error) {
  struct addrinfo *address = NULL;
  int status = resolve(text, &address, error);
  if (!status) freeaddrinfo(address);
  return status;
}

int metrics_open(service *service, error_record *error) {
  const char *setting = service->settings->metrics;
  if (!*setting) return NUFFT_OK;
  struct addrinfo *address = NULL;
  int status = resolve(setting, &address, error);
  if (status) return status;
  unsigned flags = MHD_USE_EPOLL | (address->ai_family == AF_INET6 ? MHD_USE_IPv6 : 0);
  service->metrics =
      MHD_start_daemon(flags, 0, NULL, NULL, answer, service, MHD_OPTION_SOCK_ADDR,
                       address->ai_addr, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
                       MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
  int cause = errno;
  freeaddrinfo(address);
  if (!service->metrics)
    return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot serve metrics on %s: %s", setting,
                       strerror(cause));
  log_line(LOG_INFO, "metrics are at /metrics on port %u",
           MHD_get_daemon_info(service->metrics, MHD_DAEMON_INFO_BIND_PORT)->port);
  return NUFFT_OK;
}

void metrics_close(service *service) {
  if (service->metrics) MHD_stop_daemon(service->metrics);
}

int metrics_descriptor(const service *service) {
  if (!service->metrics) return -1;
  return MHD_get_daemon_info(service->metrics, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

void metrics_serve(service *service) {
  if (service->metrics) MHD_run(service->metrics);
}
