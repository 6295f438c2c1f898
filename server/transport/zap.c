#include "server/transport/zap.h"

#include "server/monitoring/user_log.h"

#include <string.h>
#include <zmq.h>

// A request's frames.
enum { VERSION, REQUEST_ID, DOMAIN, ADDRESS, ROUTE, MECHANISM, KEY, FRAME_COUNT };

void *zap_open(void *context) {
  void *handler = zmq_socket(context, ZMQ_REP);
  const int zero = 0;
  if (!handler || (zmq_setsockopt(handler, ZMQ_LINGER, &zero, sizeof zero) == 0 &&
                   zmq_bind(handler, "inproc://zeromq.zap.01") == 0))
    return handler;
  zmq_close(handler);
  return NULL;
}

static void send_text(void *handler, const char *text, int more) {
  zmq_send(handler, text, strlen(text), ZMQ_DONTWAIT | more);
}

void zap_authenticate(void *handler, const keyring *allowed) {
  char frames[FRAME_COUNT][128] = {""};
  int bytes = 0;
  for (int i = 0; i < FRAME_COUNT && bytes >= 0; i++)
    bytes = zmq_recv(handler, frames[i], sizeof frames[i] - 1, ZMQ_DONTWAIT);
  if (bytes < 0) return;
  curve_key key;
  memcpy(key.bytes, frames[KEY], KEY_BYTES);
  key_text text = key_format(&key);
  bool known = keyring_find(allowed, text.text);
  if (!known)
    user_log_refusal(&(identity){.text = "TCP"}, "rejected the key %s from %s", text.text,
                     frames[ADDRESS]);
  send_text(handler, frames[VERSION], ZMQ_SNDMORE);
  send_text(handler, frames[REQUEST_ID], ZMQ_SNDMORE);
  send_text(handler, known ? "200" : "400", ZMQ_SNDMORE);
  send_text(handler, known ? "OK" : "unknown key", ZMQ_SNDMORE);
  send_text(handler, known ? text.text : "", ZMQ_SNDMORE);
  send_text(handler, "", 0);
}
