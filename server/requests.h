// Decodes each message that arrives and acts on it. Belongs to the socket thread.
#ifndef NUFFT_SERVER_REQUESTS_H
#define NUFFT_SERVER_REQUESTS_H

#include "server/service.h"

// Whatever is wrong with the message becomes its reply. May empty the delivery's frames.
void request_take(service *service, wire_delivery *delivery);

#endif
