// nufftd: claims its endpoints, opens the device, and serves until it is told to stop.
#include "server/service.h"
#include "server/settings.h"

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
static int prepare_process(int *stop, job_error *error) {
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
  sigprocmask(SIG_BLOCK, &signals, NULL);
  *stop = signalfd(-1, &signals, SFD_CLOEXEC);
  if (*stop >= 0) return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_MEMORY, "cannot watch for signals: %s", strerror(errno));
}

static int listen_and_serve(const settings *settings, nufft_engine *engine, int stop,
                            job_error *error) {
  wire wire;
  char endpoints[SETTINGS_MAX_LISTENERS * (ENDPOINT_BYTES + 1)] = "";
  int status = wire_open(&wire, error);
  for (int i = 0; i < settings->listener_count && !status; i++) {
    char *end = endpoints + strlen(endpoints);
    *end = ' ';
    status = wire_bind(&wire, settings->listeners[i].endpoint, end + 1, error);
  }
  if (!status) {
    nufft_core_status figures = {.size = sizeof figures};
    nufft_core_engine_status(engine, &figures);
    fprintf(stderr, "nufftd: ready on %s (%s) at%s\n", figures.device, figures.description,
            endpoints);
    status = service_run(&wire, engine, stop, error);
  }
  wire_close(&wire);
  return status;
}

static int run(settings *settings, job_error *error) {
  int stop = -1;
  nufft_engine *engine = NULL;
  int status = prepare_process(&stop, error);
  if (!status && settings->listener_count == 0)
    status =
        endpoint_of_user(true, settings->listeners[settings->listener_count++].endpoint, error);
  for (int i = 0; i < settings->listener_count && !status; i++)
    status = listener_claim(&settings->listeners[i], error);
  if (!status) status = nufft_engine_open(settings->device, NULL, &engine, error);
  if (!status) status = listen_and_serve(settings, engine, stop, error);
  for (int i = 0; i < settings->listener_count; i++) listener_release(&settings->listeners[i]);
  nufft_core_engine_destroy(engine);
  return status;
}

int main(int argc, char **argv) {
  settings settings;
  job_error error;
  if (settings_parse(argc, argv, &settings, &error)) {
    fprintf(stderr, "nufftd: %s\nTry nufftd --help.\n", error.message);
    return EXIT_USAGE;
  }
  if (settings.help) {
    fputs(settings_usage, stdout);
  } else if (settings.version) {
    printf("nufftd %s (protocol %d)\n", NUFFT_VERSION, PROTO_VERSION);
  } else if (run(&settings, &error)) {
    fprintf(stderr, "nufftd: %s\n", error.message);
    return EXIT_FAILURE;
  } else {
    fputs("nufftd: stopped\n", stderr);
  }
  return EXIT_SUCCESS;
}
