#include "server/listener.h"

#include "proto/packet.h"
#include "server/log.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct lock_path {
  char text[ENDPOINT_BYTES];
} lock_path;

static lock_path lock_path_of(const listener *listener) {
  lock_path path;
  snprintf(path.text, sizeof path.text, "%.200s.lock", endpoint_path(listener->endpoint));
  return path;
}

// 0, or an errno.
static int take_lock(listener *listener) {
  lock_path path = lock_path_of(listener);
  for (;;) {
    listener->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (listener->lock < 0) return errno;
    struct stat info = {0};
    int cause = flock(listener->lock, LOCK_EX | LOCK_NB) == 0 && fstat(listener->lock, &info) == 0
                    ? 0
                    : errno;
    // A daemon that was just leaving may have unlinked the file that we opened.
    if (!cause && info.st_nlink > 0) return 0;
    close(listener->lock);
    if (cause) return cause;
  }
}

static void drop_lock(const listener *listener) {
  unlink(lock_path_of(listener).text);
  close(listener->lock);
}

int listener_claim(listener *listener, error_record *error) {
  listener->direct = -1;
  const char *path = endpoint_path(listener->endpoint);
  if (!path) return NUFFT_OK;
  int cause = take_lock(listener);
  const char *obstacle = NULL;
  struct stat info;
  if (cause)
    obstacle = cause == EWOULDBLOCK ? "another nufftd is using it" : strerror(cause);
  else if (lstat(path, &info) == 0 && !S_ISSOCK(info.st_mode))
    obstacle = "a file that is not a socket is there";
  else if (endpoint_probe(listener->endpoint) == 0)
    obstacle = "another program is listening there";
  listener->claimed = !obstacle;
  if (!obstacle) return NUFFT_OK;
  if (!cause) drop_lock(listener);
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", listener->endpoint,
                     obstacle);
}

int listener_open_direct(listener *listener, error_record *error) {
  struct sockaddr_un address;
  if (!listener->claimed) return NUFFT_OK;
  if (!packet_address(listener->endpoint, &address)) {
    log_line(LOG_WARNING, "%s is too long a path to add .shm to, so it will not use shared memory",
             listener->endpoint);
    return NUFFT_OK;
  }
  struct stat info;
  if (lstat(address.sun_path, &info) == 0 && S_ISSOCK(info.st_mode)) unlink(address.sun_path);
  int socket = packet_socket();
  if (socket >= 0 && bind(socket, (struct sockaddr *)&address, sizeof address) == 0 &&
      listen(socket, SOMAXCONN) == 0) {
    listener->direct = socket;
    return NUFFT_OK;
  }
  error_set(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", address.sun_path,
            strerror(errno));
  if (socket >= 0) close(socket);
  return NUFFT_ERROR_CONNECTION;
}

// The group first, so that no other group is let in for a moment.
static bool open_to_group(const char *path, gid_t group) {
  return lchown(path, (uid_t)-1, group) == 0 &&
         chmod(path, S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) == 0;
}

int listener_share(const listener *listener, const char *group, error_record *error) {
  const char *path = endpoint_path(listener->endpoint);
  if (!path) return NUFFT_OK;
  const struct group *entry = getgrnam(group);
  if (!entry && group[strspn(group, "0123456789")])
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "there is no group %s", group);
  gid_t number = entry ? entry->gr_gid : (gid_t)strtoul(group, NULL, 10);
  struct sockaddr_un direct;
  if ((!packet_address(listener->endpoint, &direct) || open_to_group(direct.sun_path, number)) &&
      open_to_group(path, number))
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION,
                     "cannot open %s to the group %s: %s; is the daemon's user a member?", path,
                     group, strerror(errno));
}

void listener_release(listener *listener) {
  if (!listener->claimed) return;
  unlink(endpoint_path(listener->endpoint));
  struct sockaddr_un direct;
  if (listener->direct >= 0 && packet_address(listener->endpoint, &direct)) {
    unlink(direct.sun_path);
    close(listener->direct);
  }
  drop_lock(listener);
  listener->claimed = false;
}
