#include "server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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

int listener_claim(listener *listener, job_error *error) {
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
  return job_fail(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", listener->endpoint,
                  obstacle);
}

int listener_share(const listener *listener, const char *group, job_error *error) {
  const char *path = endpoint_path(listener->endpoint);
  if (!path) return NUFFT_OK;
  const struct group *entry = getgrnam(group);
  if (!entry && group[strspn(group, "0123456789")])
    return job_fail(error, NUFFT_ERROR_ARGUMENT, "there is no group %s", group);
  gid_t number = entry ? entry->gr_gid : (gid_t)strtoul(group, NULL, 10);
  // The group first, so that no other group is let in for a moment.
  if (lchown(path, (uid_t)-1, number) == 0 &&
      chmod(path, S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) == 0)
    return NUFFT_OK;
  return job_fail(error, NUFFT_ERROR_CONNECTION,
                  "cannot open %s to the group %s: %s; is the daemon's user a member?", path, group,
                  strerror(errno));
}

void listener_release(listener *listener) {
  if (!listener->claimed) return;
  unlink(endpoint_path(listener->endpoint));
  drop_lock(listener);
  listener->claimed = false;
}
