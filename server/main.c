// nufftd: claims its endpoints, opens the device, and serves until it is told to stop.
#include "server/listener.h"
#include "server/log.h"
#include "server/service.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

// Before any thread starts, so that all inherit the blocked signals.
static int prepare_process(int *descriptor, job_error *error) {
  // A socket's mode follows the umask.
  umask(S_IRWXG | S_IRWXO);
  // ZeroMQ aborts if an ipc connection finds no descriptor free.
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGHUP);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  *descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
  if (*descriptor >= 0) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_MEMORY, "cannot watch for signals: %s", strerror(errno));
}

// What the process holds while it serves.
typedef struct process {
  settings settings;
  key_pair keys;
  int signals;
  listener listeners[SETTINGS_MAX_LISTENERS];
  nufft_engine *engine;
  wire wire;
} process;

// All that can fail quickly comes before the device, which is slow to open.
static int acquire(process *process, job_error *error) {
  settings *settings = &process->settings;
  int status = prepare_process(&process->signals, error);
  if (!status && *settings->key)
    status = key_pair_load(settings->key, "key", &process->keys, error);
  if (!status && settings->endpoint_count == 0)
    status = endpoint_of_user(true, settings->endpoints[settings->endpoint_count++], error);
  for (int i = 0; i < settings->endpoint_count && !status; i++) {
    process->listeners[i].endpoint = settings->endpoints[i];
    status = listener_claim(&process->listeners[i], error);
  }
  nufft_core_limits limits = {.size = sizeof limits,
                              .memory_bytes = settings->memory_bytes,
                              .cache_bytes = settings->cache_bytes};
  return status ? status : nufft_engine_open(settings->device, &limits, &process->engine, error);
}

static int start_listening(process *process, job_error *error) {
  const settings *settings = &process->settings;
  char endpoints[SETTINGS_MAX_LISTENERS * (ENDPOINT_BYTES + 1)] = "";
  int status = wire_open(&process->wire, *settings->key ? &process->keys : NULL, error);
  for (int i = 0; i < settings->endpoint_count && !status; i++) {
    char *end = endpoints + strlen(endpoints);
    *end = ' ';
    status = wire_bind(&process->wire, settings->endpoints[i], end + 1, error);
    if (!status && *settings->group)
      status = listener_share(&process->listeners[i], settings->group, error);
  }
  if (status) return status;
  if (*settings->key)
    log_line(LOG_INFO, "clients need NUFFT_SERVER_KEY=%s",
             key_format(&process->keys.public_key).text);
  nufft_core_status figures = {.size = sizeof figures};
  nufft_core_engine_status(process->engine, &figures);
  log_line(LOG_INFO, "ready on %s (%s) at%s", figures.device, figures.description, endpoints);
  return NUFFT_OK;
}

// Returns the exit status.
static int run(process *process) {
  job_error error;
  int status = acquire(process, &error);
  if (!status) status = start_listening(process, &error);
  if (!status)
    status =
        service_run(&process->settings, &process->wire, process->engine, process->signals, &error);
  wire_close(&process->wire);
  for (int i = 0; i < SETTINGS_MAX_LISTENERS; i++) listener_release(&process->listeners[i]);
  nufft_core_engine_destroy(process->engine);
  log_line(status ? LOG_ERR : LOG_INFO, "%s", status ? error.message : "stopped");
  return status ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  process process = {0};
  job_error error;
  int exit_status = EXIT_SUCCESS;
  if (settings_parse(argc, argv, &process.settings, &error)) {
    log_line(LOG_ERR, "%s; see nufftd --help", error.message);
    exit_status = EXIT_USAGE;
  } else if (process.settings.help) {
    fputs(settings_usage, stdout);
  } else if (process.settings.version) {
    printf("nufftd %s (protocol %d)\n", NUFFT_VERSION, PROTO_VERSION);
  } else {
    exit_status = run(&process);
  }
  settings_clear(&process.settings);
  return exit_status;
}
