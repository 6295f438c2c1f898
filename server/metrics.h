// The daemon's figures over HTTP, in Prometheus's text format. Belongs to the socket thread, and
// never blocks. Unless the settings give an address, it serves nothing.
#ifndef NUFFT_SERVER_METRICS_H
#define NUFFT_SERVER_METRICS_H

#include "server/service.h"

// Fails unless the text is ADDRESS:PORT.
int metrics_check_address(const char *text, error_record *error);

int metrics_open(service *service, error_record *error);
void metrics_close(service *service);

// Readable when metrics_serve has work; -1 if there is no server.
int metrics_descriptor(const service *service);

// Also ends idle connections, so it must be called now and then in any case.
void metrics_serve(service *service);

#endif
