#include "client/lib/remote/route.h"

#include "client/lib/process.h"
#include "proto/config.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char embedded_name[] = "embedded";

bool route_is_embedded(const route *route) { return strcmp(route->server, embedded_name) == 0; }

static int set_route(route *route, const char *server, const char *chosen_by, error_record *error) {
  int status =
      strcmp(server, embedded_name) == 0 ? NUFFT_OK : endpoint_check(server, chosen_by, error);
  if (status) return status;
  memcpy(route->server, server, strlen(server) + 1);
  route->chosen_by = chosen_by;
  return NUFFT_OK;
}

static int take_setting(void *context, const char *section, const char *name, const char *value,
                        error_record *error) {
  route *route = context;
  if (!name) return error_raise(error, CONFIG_WARNING, "this file takes no heading");
  if (*section || strcmp(name, "server") != 0)
    return error_raise(error, NUFFT_ERROR_ARGUMENT,
                       "it must read server = ENDPOINT, under no heading");
  bool repeated = route->chosen_by != NULL;
  int status = set_route(route, value, "server", error);
  return !status && repeated ? config_warn_of_repeat(name, error) : status;
}

static int read_config(const char *path, route *route, error_record *error) {
  if (access(path, F_OK) != 0 && errno == ENOENT) return NUFFT_OK;
  int status = config_read(path, take_setting, route, config_warn_once, error);
  if (route->chosen_by) route->chosen_by = path;
  return status;
}

static int try_daemon(const char *endpoint, const char *chosen_by, route *route,
                      error_record *error) {
  int cause = endpoint_probe(endpoint);
  if (cause == ENOENT || cause == ECONNREFUSED) return NUFFT_OK;
  return cause ? endpoint_explain(endpoint, cause, error)
               : set_route(route, endpoint, chosen_by, error);
}

int route_discover(const char *config, const char *user, const char *system, route *route,
                   error_record *error) {
  route->chosen_by = NULL;
  int status = read_config(config, route, error);
  if (!status && !route->chosen_by && user)
    status = try_daemon(user, "the user's daemon", route, error);
  if (!status && !route->chosen_by)
    status = try_daemon(system, "the system's daemon", route, error);
  if (!status && !route->chosen_by)
    status = set_route(route, embedded_name, "default: no daemon is listening", error);
  return status;
}

int route_choose(const char *named, route *route, error_record *error) {
  if (named && *named) return set_route(route, named, "opts.server", error);
  named = getenv("NUFFT_SERVER");
  if (named && *named) return set_route(route, named, "NUFFT_SERVER", error);

  static struct route discovered;
  int status = NUFFT_OK;
  process_lock();
  if (discovered.chosen_by) {
    *route = discovered;
  } else {
    char user[ENDPOINT_BYTES];
    error_record no_user_endpoint;
    bool usable = !endpoint_of_user(false, user, &no_user_endpoint);
    status = route_discover("/etc/nufft/client.conf", usable ? user : NULL, ENDPOINT_OF_SYSTEM,
                            route, error);
    if (!status) discovered = *route;
  }
  process_unlock();
  return status;
}
