#include "client/cli/io/console.h"
#include "client/cli/io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct input_file {
  const char *path;
  struct stat opened;
  void *mapping;
  int descriptor;
  _Atomic bool lost;
} input_file;

static input_file files[NUFFT_MAX_ARRAYS];
static int file_count;

static input_file *find(const void *data) {
  for (input_file *file = files; file < files + file_count; file++)
    if ((uintptr_t)data - (uintptr_t)file->mapping < (uintptr_t)file->opened.st_size) return file;
  return NULL;
}

// A file was cut short, and some thread read past its new end. Zeros take the file's place, so that
// the call can end and input_check_unchanged can say why.
static void replace_lost_pages(int number, siginfo_t *fault, void *context) {
  (void)context;
  input_file *file = find(fault->si_addr);
  if (file) file->lost = true;
  if (!file || mmap(file->mapping, file->opened.st_size, PROT_READ,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    signal(number, SIG_DFL);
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
  sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_lost_pages, .sa_flags = SA_SIGINFO},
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
         (!file->lost && !fstat(file->descriptor, &now) && now.st_size == file->opened.st_size &&
          is_same(now.st_mtim, file->opened.st_mtim) &&
          (is_same(now.st_ctim, file->opened.st_ctim) || now.st_nlink != file->opened.st_nlink)) ||
         console_fail("%s changed while it was being read; try again once it is saved", file->path);
}
