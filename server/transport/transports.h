// Every transport, driven as one. Belongs to the socket thread.
#ifndef NUFFT_SERVER_TRANSPORT_TRANSPORTS_H
#define NUFFT_SERVER_TRANSPORT_TRANSPORTS_H

#include "server/transport/transport.h"

enum { TRANSPORT_COUNT = 2, TRANSPORTS_POLL_ITEMS = TRANSPORT_COUNT * TRANSPORT_POLL_ITEMS };

// It starts as zeros.
typedef struct transports {
  transport *each[TRANSPORT_COUNT];
  int first_item[TRANSPORT_COUNT]; // in the last list of poll items
} transports;

// Each of these calls the entry of that name in every transport's table. transports_close follows
// even if opening fails.
int transports_open(transports *all, const transport_setup *setup, error_record *error);
int transports_listen(transports *all, char endpoint[ENDPOINT_BYTES], error_record *error);
int transports_list_poll_items(transports *all, zmq_pollitem_t *items);
void transports_serve(transports *all, const zmq_pollitem_t *items);
void transports_tick(transports *all);
void transports_close(transports *all);

#endif
