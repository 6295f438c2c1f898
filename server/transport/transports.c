#include "server/transport/transports.h"

#include "server/transport/descriptors.h"
#include "server/transport/local_socket.h"
#include "server/transport/zeromq.h"

// ZeroMQ listens last, so that a client which finds its socket finds the local one too.
static const transport_ops *const table[TRANSPORT_COUNT] = {&local_socket_ops, &zeromq_ops};

int transports_open(transports *all, const transport_setup *setup, error_record *error) {
  int status = NUFFT_OK;
  for (int i = 0; i < TRANSPORT_COUNT && !status; i++)
    status = table[i]->open(setup, &all->each[i], error);
  return status;
}

int transports_listen(transports *all, char endpoint[ENDPOINT_BYTES], error_record *error) {
  int status = NUFFT_OK;
  for (int i = 0; i < TRANSPORT_COUNT && !status; i++)
    status = table[i]->listen(all->each[i], endpoint, error);
  return status;
}

int transports_list_poll_items(transports *all, zmq_pollitem_t *items) {
  int count = 0;
  for (int i = 0; i < TRANSPORT_COUNT; i++) {
    all->first_item[i] = count;
    count += table[i]->list_poll_items(all->each[i], items + count);
  }
  return count;
}

void transports_serve(transports *all, const zmq_pollitem_t *items) {
  for (int i = 0; i < TRANSPORT_COUNT; i++)
    table[i]->serve(all->each[i], items + all->first_item[i]);
}

void transports_tick(transports *all) {
  descriptors_tick();
  for (int i = 0; i < TRANSPORT_COUNT; i++) table[i]->tick(all->each[i]);
}

void transports_close(transports *all) {
  for (int i = 0; i < TRANSPORT_COUNT; i++)
    if (all->each[i]) table[i]->close(all->each[i]);
  *all = (transports){0};
}
