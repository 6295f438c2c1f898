// For a build without libmicrohttpd, which refuses every address.
#include "server/monitoring/metrics.h"

int metrics_parse_address(const char *text, struct sockaddr_storage *address, error_record *error) {
  (void)text, (void)address;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "metrics is set, but this build cannot serve them; build with libmicrohttpd "
                     "and -DNUFFT_METRICS=ON");
}

int metrics_open(metrics *metrics, const char *address, error_record *error) {
  (void)metrics;
  return *address ? metrics_parse_address(address, NULL, error) : NUFFT_OK;
}

void metrics_close(metrics *metrics) { (void)metrics; }

int metrics_descriptor(const metrics *metrics) {
  (void)metrics;
  return -1;
}

void metrics_serve(metrics *metrics) { (void)metrics; }
