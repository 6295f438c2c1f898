#include "proto/endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <zmq.h>

enum { PATH_BYTES = sizeof((struct sockaddr_un *)0)->sun_path };

static const char *after(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

const char *endpoint_path(const char *endpoint) { return after(endpoint, "ipc://"); }

bool endpoint_is_ipv6(const char *endpoint) { return after(endpoint, "tcp://[") != NULL; }

static bool is_host_and_port(const char *address) {
  const char *colon = strrchr(address, ':');
  if (!colon || colon == address) return false;
  const char *port = colon + 1;
  size_t digits = strspn(port, "0123456789");
  return strcmp(port, "*") == 0 || (digits > 0 && !port[digits] && strtol(port, NULL, 10) < 65536);
}

int endpoint_check(const char *endpoint, const char *source, error_record *error) {
  const char *path = endpoint_path(endpoint), *address = after(endpoint, "tcp://");
  size_t length = strlen(path ? path : endpoint), limit = (path ? PATH_BYTES : ENDPOINT_BYTES) - 1;
  if (length > limit)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "%s names %s of %zu bytes; the limit is %zu",
                       source, path ? "a socket path" : "an endpoint", length, limit);
  // To ZeroMQ, @ starts an abstract socket, which has no permissions, and * a random path.
  if (path ? *path && !strchr("@*", *path) : address && is_host_and_port(address)) return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "%s is \"%s\", but an endpoint is ipc://PATH or tcp://HOST:PORT", source,
                     endpoint);
}

int endpoint_of_user(bool create_folder, char endpoint[ENDPOINT_BYTES], error_record *error) {
  char folder[PATH_BYTES + 1];
  const char *runtime = getenv("XDG_RUNTIME_DIR");
  if (runtime && *runtime == '/')
    snprintf(folder, sizeof folder, "%s/nufft", runtime);
  else
    snprintf(folder, sizeof folder, "/tmp/nufft-%u", geteuid());
  snprintf(endpoint, ENDPOINT_BYTES, "ipc://%s/nufftd.sock", folder);
  int status = endpoint_check(endpoint, "XDG_RUNTIME_DIR", error);
  if (status) return status;
  struct stat info;
  if ((create_folder && mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) ||
      lstat(folder, &info) != 0)
    return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot use %s: %s", folder, strerror(errno));
  // Anyone can make a folder of that name in /tmp, and would then be sent this user's data.
  if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid() || (info.st_mode & (S_IWGRP | S_IWOTH)))
    return error_raise(error, NUFFT_ERROR_CONNECTION,
                       "%s must be a folder that this user owns and no one else can write", folder);
  return NUFFT_OK;
}

int endpoint_probe(const char *endpoint) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s", endpoint_path(endpoint));
  int probe = socket(AF_UNIX, SOCK_STREAM, 0);
  if (probe < 0) return errno;
  fcntl(probe, F_SETFD, FD_CLOEXEC);
  fcntl(probe, F_SETFL, O_NONBLOCK);
  int cause = connect(probe, (struct sockaddr *)&address, sizeof address) == 0 ? 0 : errno;
  close(probe);
  // EAGAIN is a listener with a full backlog.
  return cause == EAGAIN ? 0 : cause;
}

// As the database has it. A process keeps the groups that it had at login.
static bool is_member(const struct group *group) {
  char text[4096];
  struct passwd entry, *user = NULL;
  getpwuid_r(geteuid(), &entry, text, sizeof text, &user);
  for (char *const *name = group->gr_mem; user && *name; name++)
    if (strcmp(*name, user->pw_name) == 0) return true;
  return user && user->pw_gid == group->gr_gid;
}

int endpoint_explain(const char *endpoint, int cause, error_record *error) {
  if (cause != EACCES)
    return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot reach %s: %s; is nufftd running?",
                       endpoint, strerror(cause));
  // What bars the way is the socket, or else the deepest folder that can be seen.
  char path[PATH_BYTES], text[4096];
  snprintf(path, sizeof path, "%s", endpoint_path(endpoint));
  struct stat info = {0};
  for (char *slash; stat(path, &info) != 0 && (slash = strrchr(path, '/'));) *slash = '\0';
  struct group entry, *group = NULL;
  getgrgid_r(info.st_gid, &entry, text, sizeof text, &group);
  if (!group) snprintf(text, sizeof text, "%u", info.st_gid);
  const char *name = group ? group->gr_name : text;
  char remedy[128];
  if (!(info.st_mode & (S_ISDIR(info.st_mode) ? S_IXGRP : S_IWGRP)))
    snprintf(remedy, sizeof remedy,
             "its owner must give the daemon a group, and open the way to it");
  else if (group && is_member(group))
    snprintf(remedy, sizeof remedy, "this user has joined it since logging in, so log in again");
  else
    snprintf(remedy, sizeof remedy, "ask root for usermod -aG %.32s USER, and log in again", name);
  return error_raise(error, NUFFT_ERROR_CONNECTION,
                     "no permission to open %s: %s has mode %03o and belongs to the group %s; %s",
                     endpoint, path, info.st_mode & 0777, name, remedy);
}

const char *endpoint_bind_failure(int cause) {
  return cause == ENODEV ? "the host must be a numeric address, an interface or *"
                         : zmq_strerror(cause);
}
