// The figures that the daemon gives of its clients. Belongs to the socket thread.
#ifndef NUFFT_SERVER_CLIENTS_REPORTS_H
#define NUFFT_SERVER_CLIENTS_REPORTS_H

#include "server/clients/peers.h"

// Sets the figures that are totals over the clients.
void reports_totals(const clients *clients, proto_figures *figures);

proto_client reports_client(const clients *clients, const session *session);

#endif
