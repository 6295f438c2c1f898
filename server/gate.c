#include "server/gate.h"

#include "server/log.h"

#include <string.h>
#include <zmq.h>

// A request's frames.
enum { VERSION, REQUEST_ID, DOMAIN, ADDRESS, ROUTE, MECHANISM, KEY, FRAME_COUNT };

void *gate_open(void *context) {
  void *gate = zmq_socket(context, ZMQ_REP);
  const int zero = 0;
  if (!gate || (zmq_setsockopt(gate, ZMQ_LINGER, &zero, sizeof zero) == 0 &&
                zmq_bind(gate, "inproc://zeromq.zap.01") == 0))
    return gate;
  zmq_close(gate);
  return NULL;
}

static void send_text(void *gate, const char *text, int more) {
  zmq_send(gate, text, strlen(text), ZMQ_DONTWAIT | more);
}

void gate_answer(void *gate, const keyring *admitted) {
  char frames[FRAME_COUNT][128] = {""};
  int bytes = 0;
  for (int i = 0; i < FRAME_COUNT && bytes >= 0; i++)
    bytes = zmq_recv(gate, frames[i], sizeof frames[i] - 1, ZMQ_DONTWAIT);
  if (bytes < 0) return;
  curve_key key;
  memcpy(key.bytes, frames[KEY], KEY_BYTES);
  key_text text = key_format(&key);
  bool known = keyring_find(admitted, text.text);
  if (!known) log_line(LOG_WARNING, "rejected the key %s from %s", text.text, frames[ADDRESS]);
  send_text(gate, frames[VERSION], ZMQ_SNDMORE);
  send_text(gate, frames[REQUEST_ID], ZMQ_SNDMORE);
  send_text(gate, known ? "200" : "400", ZMQ_SNDMORE);
  send_text(gate, known ? "OK" : "unknown key", ZMQ_SNDMORE);
  send_text(gate, known ? text.text : "", ZMQ_SNDMORE);
  send_text(gate, "", 0);
}
