#include "server/transport/socket_path.h"

#include "proto/packet.h"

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

static lock_path lock_path_of(const socket_path *claim) {
  lock_path path;
  snprintf(path.text, sizeof path.text, "%.200s.lock", endpoint_path(claim->endpoint));
  return path;
}

// 0, or an errno.
static int take_lock(socket_path *claim) {
  lock_path path = lock_path_of(claim);
  for (;;) {
    claim->lock = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (claim->lock < 0) return errno;
    struct stat info = {0};
    int cause =
        flock(claim->lock, LOCK_EX | LOCK_NB) == 0 && fstat(claim->lock, &info) == 0 ? 0 : errno;
    // A daemon that was just leaving may have unlinked the file that we opened.
    if (!cause && info.st_nlink > 0) return 0;
    close(claim->lock);
    if (cause) return cause;
  }
}

static void drop_lock(const socket_path *claim) {
  unlink(lock_path_of(claim).text);
  close(claim->lock);
}

int socket_path_claim(socket_path *claim, error_record *error) {
  const char *path = endpoint_path(claim->endpoint);
  if (!path) return NUFFT_OK;
  int cause = take_lock(claim);
  const char *obstacle = NULL;
  struct stat info;
  if (cause)
    obstacle = cause == EWOULDBLOCK ? "another nufftd is using it" : strerror(cause);
  else if (lstat(path, &info) == 0 && !S_ISSOCK(info.st_mode))
    obstacle = "a file that is not a socket is there";
  else if (endpoint_probe(claim->endpoint) == 0)
    obstacle = "another program is listening there";
  claim->claimed = !obstacle;
  if (!obstacle) return NUFFT_OK;
  if (!cause) drop_lock(claim);
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", claim->endpoint,
                     obstacle);
}

// The group first, so that no other group is let in for a moment.
static bool open_to_group(const char *path, gid_t group) {
  return lchown(path, (uid_t)-1, group) == 0 &&
         chmod(path, S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) == 0;
}

int socket_path_share(const socket_path *claim, const char *group, error_record *error) {
  const char *path = endpoint_path(claim->endpoint);
  if (!path) return NUFFT_OK;
  const struct group *entry = getgrnam(group);
  if (!entry && group[strspn(group, "0123456789")])
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "there is no group %s", group);
  gid_t number = entry ? entry->gr_gid : (gid_t)strtoul(group, NULL, 10);
  struct sockaddr_un local;
  if ((!packet_address(claim->endpoint, &local) || open_to_group(local.sun_path, number)) &&
      open_to_group(path, number))
    return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_CONNECTION,
                     "cannot open %s to the group %s: %s; is the daemon's user a member?", path,
                     group, strerror(errno));
}

void socket_path_release(socket_path *claim) {
  if (!claim->claimed) return;
  unlink(endpoint_path(claim->endpoint));
  struct sockaddr_un local;
  struct stat info;
  if (packet_address(claim->endpoint, &local) && lstat(local.sun_path, &info) == 0 &&
      S_ISSOCK(info.st_mode))
    unlink(local.sun_path);
  drop_lock(claim);
  claim->claimed = false;
}
