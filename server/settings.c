#include "server/settings.h"

#include <getopt.h>
#include <stdio.h>

const char settings_usage[] =
    "Usage: nufftd [--listen ENDPOINT]... [--device auto|cpu|cuda:N] [--insecure]\n"
    "\n"
    "Serves non-uniform FFTs from one device until SIGTERM or SIGINT.\n"
    "\n"
    "  --listen ENDPOINT  ipc://PATH or tcp://ADDRESS:PORT; may repeat. A PORT of * takes a\n"
    "                     free one. The default, which this user's programs find by\n"
    "                     themselves, is nufftd.sock in $XDG_RUNTIME_DIR/nufft, or else\n"
    "                     in /tmp/nufft-UID. Only the daemon's user can open a socket.\n"
    "  --device DEVICE    auto (the default) is the first GPU if there is one, else the CPU\n"
    "  --insecure         allow TCP, which is neither encrypted nor authenticated\n"
    "  --help             print this text\n"
    "  --version          print the release and the protocol version\n";

static int add_listener(settings *settings, const char *endpoint, job_error *error) {
  if (settings->listener_count == SETTINGS_MAX_LISTENERS)
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "--listen may be given %d times at most",
                    SETTINGS_MAX_LISTENERS);
  int status = endpoint_check(endpoint, "--listen", error);
  if (!status)
    snprintf(settings->listeners[settings->listener_count++].endpoint, ENDPOINT_BYTES, "%s",
             endpoint);
  return status;
}

int settings_parse(int argc, char **argv, settings *settings, job_error *error) {
  static const struct option options[] = {
      {"listen", required_argument, NULL, 'l'}, {"device", required_argument, NULL, 'd'},
      {"insecure", no_argument, NULL, 'i'},     {"help", no_argument, NULL, 'h'},
      {"version", no_argument, NULL, 'v'},      {0}};
  *settings = (struct settings){.device = "auto"};
  int status = NUFFT_OK;
  for (int at = optind, option;
       !status && (option = getopt_long(argc, argv, "+:h", options, NULL)) >= 0; at = optind) {
    if (option == 'l') status = add_listener(settings, optarg, error);
    if (option == 'd') settings->device = optarg;
    settings->insecure |= option == 'i';
    settings->help |= option == 'h';
    settings->version |= option == 'v';
    if (option == ':' || option == '?')
      status = job_fail(error, NUFFT_ERROR_ARGUMENT, "%s %s", argv[at],
                        option == ':' ? "needs a value" : "is not an option");
  }
  if (!status && optind < argc)
    status = job_fail(error, NUFFT_ERROR_ARGUMENT, "%s is not an option", argv[optind]);
  for (int i = 0; i < settings->listener_count && !status; i++)
    if (!endpoint_path(settings->listeners[i].endpoint) && !settings->insecure)
      status = job_fail(error, NUFFT_ERROR_ARGUMENT,
                        "%s would be unencrypted and open to all who can reach it; add --insecure "
                        "to allow that",
                        settings->listeners[i].endpoint);
  return status;
}
