#include "server/transport/socket_path.h"

#include "proto/packet.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct path {
  char text[ENDPOINT_BYTES];
} path;

// The endpoints of the one or two sockets.
typedef struct socket_list {
  int count;
  char endpoints[2][ENDPOINT_BYTES];
} socket_list;

static socket_list sockets_of(const char *endpoint) {
  socket_list list = {0};
  struct sockaddr_un local;
  if (packet_address(endpoint, &local))
    snprintf(list.endpoints[list.count++], ENDPOINT_BYTES, "ipc://%s", local.sun_path);
  snprintf(list.endpoints[list.count++], ENDPOINT_BYTES, "%s", endpoint);
  return list;
}

static path lock_path_of(const char *endpoint) {
  path lock;
  snprintf(lock.text, sizeof lock.text, "%.200s.lock", endpoint_path(endpoint));
  return lock;
}

static path folder_of(const char *endpoint) {
  path copy, folder;
  snprintf(copy.text, sizeof copy.text, "%s", endpoint_path(endpoint));
  snprintf(folder.text, sizeof folder.text, "%s", dirname(copy.text));
  return folder;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int refuse(const char *endpoint, const char *obstacle, error_record *error) {
  return error_raise(error, NUFFT_ERROR_CONNECTION, "cannot listen on %s: %s", endpoint, obstacle);
}

// ---- The lock ----

// Whoever removes the file, such as a cleaner of /tmp, lets another daemon lock a new one.
static bool is_lock_in_place(const socket_path *claim) {
  struct stat held, named;
  return fstat(claim->lock, &held) == 0 && lstat(lock_path_of(claim->endpoint).text, &named) == 0 &&
         is_same_file(&held, &named);
}

// 0, or an errno.
static int take_lock(socket_path *claim) {
  // Again if a daemon that was just leaving has unlinked the file that we opened.
  while (!claim->claimed || !is_lock_in_place(claim)) {
    if (claim->claimed) close(claim->lock);
    claim->lock = open(lock_path_of(claim->endpoint).text,
                       O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    claim->claimed = claim->lock >= 0 && flock(claim->lock, LOCK_EX | LOCK_NB) == 0;
    if (claim->claimed) continue;
    int cause = errno;
    if (claim->lock >= 0) close(claim->lock);
    return cause;
  }
  return 0;
}

static void drop_lock(socket_path *claim) {
  unlink(lock_path_of(claim->endpoint).text);
  close(claim->lock);
  claim->claimed = false;
}

// ---- The sockets ----

// NULL if nothing is there, or a socket that is no longer in use.
static const char *find_obstacle(const char *endpoint) {
  struct stat info;
  if (lstat(endpoint_path(endpoint), &info) != 0) return errno == ENOENT ? NULL : strerror(errno);
  if (!S_ISSOCK(info.st_mode)) return "a file that is not a socket is there";
  int cause = endpoint_probe(endpoint);
  // The second is a listener of another type, as the local socket is.
  return !cause || cause == EPROTOTYPE ? "another program is listening there" : NULL;
}

static int check_vacancy(const char *endpoint, error_record *error) {
  socket_list sockets = sockets_of(endpoint);
  for (int i = sockets.count - 1; i >= 0; i--) {
    const char *obstacle = find_obstacle(sockets.endpoints[i]);
    if (obstacle) return refuse(sockets.endpoints[i], obstacle, error);
  }
  return NUFFT_OK;
}

int socket_path_claim(socket_path *claim, error_record *error) {
  if (!endpoint_path(claim->endpoint)) return NUFFT_OK;
  int cause = take_lock(claim);
  if (cause)
    return refuse(claim->endpoint,
                  cause == EWOULDBLOCK ? "another nufftd is using it" : strerror(cause), error);
  int status = check_vacancy(claim->endpoint, error);
  if (status) drop_lock(claim);
  return status;
}

void socket_path_release(socket_path *claim) {
  if (!claim->claimed || take_lock(claim)) return;
  socket_list sockets = sockets_of(claim->endpoint);
  for (int i = sockets.count - 1; i >= 0; i--)
    if (!find_obstacle(sockets.endpoints[i])) unlink(endpoint_path(sockets.endpoints[i]));
  drop_lock(claim);
}

// ---- The group ----

static int find_group(const char *name, gid_t *number, error_record *error) {
  const struct group *entry = getgrnam(name);
  unsigned long long digits = strtoull(name, NULL, 10);
  if (!entry && (name[strspn(name, "0123456789")] || digits >= (gid_t)-1))
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "there is no group %s", name);
  *number = entry ? entry->gr_gid : (gid_t)digits;
  return NUFFT_OK;
}

static int refuse_group(const char *endpoint, const char *group, int cause, error_record *error) {
  return error_raise(error, NUFFT_ERROR_CONNECTION,
                     "cannot open %s to the group %s: %s; is the daemon's user a member?",
                     endpoint_path(endpoint), group, strerror(cause));
}

int socket_path_share(const socket_path *claim, const char *group, error_record *error) {
  if (!endpoint_path(claim->endpoint)) return NUFFT_OK;
  gid_t number = 0;
  int status = find_group(group, &number, error);
  socket_list sockets = sockets_of(claim->endpoint);
  for (int i = 0; i < sockets.count && !status; i++) {
    const char *socket = endpoint_path(sockets.endpoints[i]);
    // The group first, so that no other group is let in for a moment.
    if (lchown(socket, (uid_t)-1, number) != 0 ||
        chmod(socket, S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) != 0)
      status = refuse_group(claim->endpoint, group, errno, error);
  }
  return status;
}

// ---- Checking ----

static int check_group(const char *endpoint, const struct stat *folder, const char *group,
                       error_record *error) {
  gid_t number = 0;
  int status = find_group(group, &number, error);
  if (status || geteuid() == 0 || number == getegid() || group_member(number) ||
      ((folder->st_mode & S_ISGID) && folder->st_gid == number))
    return status;
  return refuse_group(endpoint, group, EPERM, error);
}

// In a folder such as /tmp, only its owner can remove a socket that was left behind.
static int check_removable(const char *endpoint, const struct stat *folder, error_record *error) {
  uid_t own = geteuid();
  if (!(folder->st_mode & S_ISVTX) || own == 0 || own == folder->st_uid) return NUFFT_OK;
  socket_list sockets = sockets_of(endpoint);
  struct stat info;
  for (int i = 0; i < sockets.count; i++)
    if (lstat(endpoint_path(sockets.endpoints[i]), &info) == 0 && info.st_uid != own)
      return refuse(sockets.endpoints[i], "another user's socket is there", error);
  return NUFFT_OK;
}

int socket_path_check(const char *endpoint, const char *group, bool *running, error_record *error) {
  if (!endpoint_path(endpoint)) return NUFFT_OK;
  path folder = folder_of(endpoint);
  struct stat info;
  if (stat(folder.text, &info) != 0 ||
      faccessat(AT_FDCWD, folder.text, W_OK | X_OK, AT_EACCESS) != 0)
    return refuse(endpoint, strerror(errno), error);
  int lock = open(lock_path_of(endpoint).text, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
  if (lock < 0 && errno != ENOENT) return refuse(endpoint, strerror(errno), error);
  bool locked = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0;
  if (lock >= 0) close(lock);
  *running |= locked;
  int status = locked ? NUFFT_OK : check_vacancy(endpoint, error);
  if (!status) status = check_removable(endpoint, &info, error);
  return status || !*group ? status : check_group(endpoint, &info, group, error);
}

static bool is_file_of(const char *name, const char *socket) {
  if (strncmp(name, socket, strlen(socket)) != 0) return false;
  const char *suffix = name + strlen(socket);
  return !*suffix || strcmp(suffix, ".shm") == 0 || strcmp(suffix, ".lock") == 0;
}

bool socket_paths_collide(const char *first, const char *second) {
  struct stat a, b;
  if (!endpoint_path(first) || !endpoint_path(second) || stat(folder_of(first).text, &a) != 0 ||
      stat(folder_of(second).text, &b) != 0 || !is_same_file(&a, &b))
    return false;
  // An endpoint has a slash, if only that of its scheme.
  const char *one = strrchr(first, '/') + 1, *other = strrchr(second, '/') + 1;
  return is_file_of(one, other) || is_file_of(other, one);
}
