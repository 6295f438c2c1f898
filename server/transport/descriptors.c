#include "server/transport/descriptors.h"

#include "core/base/clock.h"
#include "core/base/integers.h"
#include "server/monitoring/user_log.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

// The uses of the header's list, each as the number of bands that lie above it.
typedef enum use { SERVED = 4, SURPLUS_ZEROMQ = 3, SEGMENT = 2, SURPLUS_OWN = 1 } use;

enum { MIN_BAND = 4, MAX_BAND = 64, BANDS_IN_LIMIT = 16 };

// Enough for a handshake, a request and its refusal, or for `nufft status`.
enum { SURPLUS_SECONDS = 2 };

typedef struct surplus_connection {
  double end; // 0 if the entry is free
  ino_t inode;
  int descriptor;
} surplus_connection;

// Indexed by the descriptor, modulo a size that covers every band.
enum { SURPLUS_CAPACITY = SERVED * MAX_BAND };
static surplus_connection surplus[SURPLUS_CAPACITY];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; // over `surplus`

static atomic_int unanswered; // connections closed at once, since the last tick
static _Thread_local bool on_socket_thread;
static int (*system_accept)(int, struct sockaddr *, socklen_t *, int);

__attribute__((constructor)) static void find_system_accept(void) {
  system_accept = (int (*)(int, struct sockaddr *, socklen_t *, int))dlsym(RTLD_NEXT, "accept4");
}

// Read each time, since prlimit can raise it while the daemon runs.
static int64_t read_limit(void) {
  struct rlimit files;
  return getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < INT_MAX ? (int64_t)files.rlim_cur
                                                                           : INT_MAX;
}

static bool fits(int descriptor, use use) {
  int64_t limit = read_limit();
  return descriptor < limit - use * larger(MIN_BAND, smaller(limit / BANDS_IN_LIMIT, MAX_BAND));
}

static int check(int descriptor, use use, const char *purpose, error_record *error) {
  if (fits(descriptor, use)) return NUFFT_OK;
  int64_t limit = read_limit();
  return error_past_limit(
      error, NUFFT_ERROR_SIZE, "", limit,
      "the server has no file descriptor left for %s; its limit on open files (ulimit -n) is %lld",
      purpose, (long long)limit);
}

// INT_MAX if there is none.
static int lowest_free(void) {
  int descriptor = open("/", O_PATH | O_CLOEXEC);
  if (descriptor < 0) return INT_MAX;
  close(descriptor);
  return descriptor;
}

void descriptors_init(void) {
  on_socket_thread = true;
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

int descriptors_check_start(int unopened, error_record *error) {
  return check((int)smaller((int64_t)lowest_free() + unopened, INT_MAX), SERVED, "any connection",
               error);
}

int descriptors_check_connection(int descriptor, error_record *error) {
  return check(descriptor, SERVED, "another connection", error);
}

int descriptors_check_segment(int descriptor, error_record *error) {
  return check(descriptor, SEGMENT, "more shared memory", error);
}

bool descriptors_can_accept(void) { return fits(lowest_free(), SURPLUS_OWN); }

// False if it must be closed at once.
static bool keep_surplus(int descriptor) {
  struct stat info;
  if (!fits(descriptor, on_socket_thread ? SURPLUS_OWN : SURPLUS_ZEROMQ) ||
      fstat(descriptor, &info) != 0)
    return false;
  pthread_mutex_lock(&mutex);
  surplus[descriptor % SURPLUS_CAPACITY] =
      (surplus_connection){clock_seconds() + SURPLUS_SECONDS, info.st_ino, descriptor};
  pthread_mutex_unlock(&mutex);
  return true;
}

// This takes the place of the C library's accept4 in the whole process. ZeroMQ accepts on a thread
// of its own, has no limit on connections and no way to close one, and aborts if an ipc connection
// meets EMFILE. Nothing else comes between it and the kernel in time.
__attribute__((visibility("default"))) int descriptors_accept(int listener,
                                                              struct sockaddr *address,
                                                              socklen_t *size,
                                                              int flags) __asm__("accept4");

int descriptors_accept(int listener, struct sockaddr *address, socklen_t *size, int flags) {
  int descriptor = system_accept(listener, address, size, flags);
  // ZeroMQ takes ENFILE for a passing shortage.
  if (descriptor < 0 && (errno == EMFILE || errno == ENOBUFS || errno == ENOMEM)) errno = ENFILE;
  if (descriptor < 0 || fits(descriptor, SERVED) || keep_surplus(descriptor)) return descriptor;
  close(descriptor);
  unanswered++;
  errno = ECONNABORTED;
  return -1;
}

// Its owner then sees the end of the connection, and closes it. The owner may have done so already,
// and the number be in other use, so this goes through a copy that it can identify.
static bool shut_down(const surplus_connection *connection) {
  int copy = fcntl(connection->descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) return errno == EBADF;
  struct stat info;
  if (fstat(copy, &info) == 0 && info.st_ino == connection->inode) shutdown(copy, SHUT_RDWR);
  close(copy);
  return true;
}

void descriptors_tick(void) {
  double now = clock_seconds();
  pthread_mutex_lock(&mutex);
  for (surplus_connection *at = surplus; at < surplus + SURPLUS_CAPACITY; at++)
    if (at->end > 0 && at->end <= now && shut_down(at)) at->end = 0;
  pthread_mutex_unlock(&mutex);
  int count = atomic_exchange(&unanswered, 0);
  if (count > 0)
    user_log_refusal(&(identity){.text = "new connections"},
                     "closed %d unanswered; the limit on open files (ulimit -n) is %lld", count,
                     (long long)read_limit());
}
