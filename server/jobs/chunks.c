#include "server/jobs/chunks.h"

void chunk_list_add(chunk_list *list, chunk chunk, zmq_msg_t *frame) {
  int index = list->count++;
  list->chunks[index] = chunk;
  zmq_msg_init(&list->frames[index]);
  if (frame) zmq_msg_move(&list->frames[index], frame);
}

void chunk_list_take(chunk_list *to, chunk_list *from) {
  for (int i = 0; i < from->count; i++) chunk_list_add(to, from->chunks[i], &from->frames[i]);
  chunk_list_clear(from);
}

void chunk_list_clear(chunk_list *list) {
  while (list->count > 0) zmq_msg_close(&list->frames[--list->count]);
}
