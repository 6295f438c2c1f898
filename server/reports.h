// The figures that the daemon gives of itself and of its clients. Belongs to the socket thread.
#ifndef NUFFT_SERVER_REPORTS_H
#define NUFFT_SERVER_REPORTS_H

#include "server/sessions.h"

proto_figures reports_figures(const service *service);

// The session with the lowest number above that one; NULL if there is none.
session *reports_next_client(const service *service, int64_t number);

proto_client reports_client(const service *service, const session *session);

#endif
