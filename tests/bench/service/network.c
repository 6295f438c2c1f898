// Large arrays over loopback TCP, beside bare ZeroMQ sockets that move the same bytes.
#include "tests/bench/service/bench.h"

#include "core/base/clock.h"
#include "proto/key.h"
#include "tests/daemon/common.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

enum { FRAME_BYTES = 1 << 20, RUNS = 3 };

typedef struct stream {
  void *socket;
  char *data;
  int64_t frames;
} stream;

// Answers each round of frames with an empty one.
static void *receive_frames(void *argument) {
  const stream *in = argument;
  zmq_msg_t frame;
  zmq_msg_init(&frame);
  for (int run = 0; run < RUNS; run++) {
    for (int64_t i = 0; i < in->frames; i++) zmq_msg_recv(&frame, in->socket, 0);
    zmq_send(in->socket, "", 0, 0);
  }
  zmq_msg_close(&frame);
  return NULL;
}

static void encrypt(void *server, void *client, const key_pair *keys) {
  const int yes = 1;
  zmq_setsockopt(server, ZMQ_CURVE_SERVER, &yes, sizeof yes);
  zmq_setsockopt(server, ZMQ_CURVE_SECRETKEY, &keys->secret_key, KEY_BYTES);
  zmq_setsockopt(client, ZMQ_CURVE_SERVERKEY, &keys->public_key, KEY_BYTES);
  zmq_setsockopt(client, ZMQ_CURVE_PUBLICKEY, &keys->public_key, KEY_BYTES);
  zmq_setsockopt(client, ZMQ_CURVE_SECRETKEY, &keys->secret_key, KEY_BYTES);
}

// In bytes a second. Each end has its own I/O thread, as two processes would.
static double time_bare_sockets(test_values values, const key_pair *keys) {
  void *contexts[2] = {zmq_ctx_new(), zmq_ctx_new()};
  stream in = {zmq_socket(contexts[0], ZMQ_DEALER), NULL, values.bytes / FRAME_BYTES};
  stream out = {zmq_socket(contexts[1], ZMQ_DEALER), values.data, in.frames};
  if (keys) encrypt(in.socket, out.socket, keys);
  char endpoint[64];
  size_t size = sizeof endpoint;
  pthread_t receiver;
  if (zmq_bind(in.socket, "tcp://127.0.0.1:*") ||
      zmq_getsockopt(in.socket, ZMQ_LAST_ENDPOINT, endpoint, &size) ||
      zmq_connect(out.socket, endpoint) || pthread_create(&receiver, NULL, receive_frames, &in))
    bench_fail("bare sockets", zmq_strerror(zmq_errno()));
  double seconds[RUNS];
  for (int run = 0; run < RUNS; run++) {
    double start = clock_seconds();
    for (int64_t i = 0; i < out.frames; i++)
      zmq_send(out.socket, out.data + i * FRAME_BYTES, FRAME_BYTES, 0);
    zmq_recv(out.socket, NULL, 0, 0);
    seconds[run] = clock_seconds() - start;
  }
  pthread_join(receiver, NULL);
  zmq_close(in.socket);
  zmq_close(out.socket);
  for (int i = 0; i < 2; i++) zmq_ctx_term(contexts[i]);
  return (double)out.frames * FRAME_BYTES / quantile(seconds, RUNS, 0.5);
}

// One pair of keys serves both ends.
static void write_configuration(const char *folder, key_pair *keys, char config[PATH_MAX]) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/key", folder);
  snprintf(config, PATH_MAX, "%s/config", folder);
  error_record error;
  if (key_pair_create(path, keys, &error)) bench_fail("keys", error.message);
  FILE *file = fopen(config, "w");
  if (!file) bench_fail(config, "it cannot be written");
  fprintf(file, "key = %s\n[clients]\nbench = %s\n", path, key_format(&keys->public_key).text);
  fclose(file);
  setenv("NUFFT_SERVER_KEY", key_format(&keys->public_key).text, 1);
  setenv("NUFFT_CLIENT_KEY", path, 1);
}

// `config` and `keys` are NULL for plain TCP.
static void compare(const bench *bench, const test_problem *problem, const char *config,
                    const key_pair *keys) {
  char endpoint[32];
  int holder = reserve_port(endpoint);
  test_daemon daemon;
  const char *arguments[] = {"--listen", endpoint, keys ? "--config" : "--insecure", config, NULL};
  if (!test_daemon_start(&daemon, bench->device, arguments)) exit(1);
  close(holder);
  nufft_opts opts = options_for(endpoint);
  double bytes = (double)(test_problem_coordinate_bytes(problem, 0) +
                          test_problem_c(problem).bytes + test_problem_f(problem).bytes);
  double ours = bytes / workload_time(problem, &opts, RUNS);
  double bare = time_bare_sockets(test_problem_c(problem), keys);
  printf("the demo over %s  %.2f GB/s; bare ZeroMQ %.2f GB/s; %.0f%%\n",
         keys ? "CURVE" : "plain TCP", 1e-9 * ours, 1e-9 * bare, 100 * ours / bare);
  test_daemon_stop(&daemon);
}

void measure_network(const bench *bench) {
  test_problem problem = workload_create(bench, "^1d1-demo$");
  compare(bench, &problem, NULL, NULL);
  char folder[] = "/tmp/nufft-bench-XXXXXX", config[PATH_MAX];
  if (!mkdtemp(folder)) bench_fail(folder, "it cannot be made");
  key_pair keys;
  write_configuration(folder, &keys, config);
  compare(bench, &problem, config, &keys);
  const char *key_file = getenv("NUFFT_CLIENT_KEY");
  if (key_file) unlink(key_file);
  unlink(config);
  rmdir(folder);
  test_problem_destroy(&problem);
}
