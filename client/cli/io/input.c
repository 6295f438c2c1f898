#include "client/cli/io/input.h"

#include "client/cli/io/console.h"
#include "client/cli/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct input_file {
  const char *path;
  int descriptor;
  struct stat opened;
  void *mapping;
} input_file;

static input_file files[NUFFT_MAX_ARRAYS];
static int file_count;

static const input_file *find(const void *data) {
  for (const input_file *file = files; file < files + file_count; file++)
    if ((uintptr_t)data - (uintptr_t)file->mapping < (uintptr_t)file->opened.st_size) return file;
  return NULL;
}

#define CHANGED "changed while it was being read; run the command again once it is saved"

// On whichever thread read past the file's new end. Several may.
static void stop_for_lost_page(int number, siginfo_t *fault, void *context) {
  (void)context;
  static bool stopping;
  while (__atomic_test_and_set(&stopping, __ATOMIC_SEQ_CST)) pause();
  output_discard();
  const input_file *file = find(fault->si_addr);
  if (file) console_exit(file->path, CHANGED);
  signal(number, SIG_DFL);
  raise(number);
}

bool input_open(const char *path, npy_array *array) {
  if (file_count == NUFFT_MAX_ARRAYS) return console_fail("%s is one file too many", path);
  input_file *file = &files[file_count];
  file->path = path;
  file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // or a named pipe would hang
  if (file->descriptor < 0 || fstat(file->descriptor, &file->opened))
    return console_fail("cannot read %s: %s", path, strerror(errno));
  if (!S_ISREG(file->opened.st_mode))
    return console_fail("cannot read %s: it is not a regular file", path);
  size_t size = file->opened.st_size;
  if (size) file->mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file->descriptor, 0);
  if (file->mapping == MAP_FAILED) return console_fail("cannot read %s: %s", path, strerror(errno));
  file_count++;
  sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = stop_for_lost_page, .sa_flags = SA_SIGINFO},
            NULL);
  error_record error;
  return !npy_parse(file->mapping, size, array, &error) ||
         console_fail("cannot read %s: %s", path, error.message);
}

bool input_is_at(const char *path) {
  struct stat other;
  if (stat(path, &other)) return false;
  for (const input_file *file = files; file < files + file_count; file++)
    if (other.st_dev == file->opened.st_dev && other.st_ino == file->opened.st_ino) return true;
  return false;
}

static bool is_same(struct timespec a, struct timespec b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

// A writer can put mtime back, but not ctime. That also moves when a new file takes this one's
// name, which does no harm.
bool input_check_unchanged(const void *data) {
  const input_file *file = find(data);
  struct stat now;
  return !file ||
         (!fstat(file->descriptor, &now) && now.st_size == file->opened.st_size &&
          is_same(now.st_mtim, file->opened.st_mtim) &&
          (is_same(now.st_ctim, file->opened.st_ctim) || now.st_nlink != file->opened.st_nlink)) ||
         console_fail("%s " CHANGED, file->path);
}
