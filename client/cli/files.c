#include "client/cli/files.h"

#include "client/cli/console.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *files_allocate(int64_t count, nufft_type element, const char *path) {
  int64_t bytes = count * element_bytes(element);
  void *memory = malloc(bytes ? bytes : 1);
  if (!memory) console_say("%s: cannot allocate %s", path, format_bytes((double)bytes).text);
  return memory;
}

static bool map(input_file *file, int descriptor) {
  if (fstat(descriptor, &file->identity))
    return console_fail("cannot read %s: %s", file->path, strerror(errno));
  if (!S_ISREG(file->identity.st_mode))
    return console_fail("cannot read %s: it is not a regular file", file->path);
  if (file->identity.st_size == 0) return true;
  void *mapping = mmap(NULL, file->identity.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (mapping == MAP_FAILED) return console_fail("cannot read %s: %s", file->path, strerror(errno));
  file->mapping = mapping;
  return true;
}

bool input_file_open(input_file *file, const char *path) {
  file->path = path;
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); // or a named pipe would hang
  if (descriptor < 0) return console_fail("cannot read %s: %s", path, strerror(errno));
  bool mapped = map(file, descriptor);
  close(descriptor);
  if (!mapped) return false;
  error_record error;
  if (npy_parse(file->mapping, file->identity.st_size, &file->array, &error))
    return console_fail("cannot read %s: %s", path, error.message);
  return true;
}

const void *input_file_dense(input_file *file, const npy_array *view, double scale,
                             nufft_type element) {
  if (scale == 1 && npy_is_dense(view, element)) return view->data;
  void *copy = files_allocate(npy_shape_count(&view->shape), element, file->path);
  if (!copy) return NULL;
  file->copies[file->copy_count++] = copy;
  npy_loss loss = npy_convert(view, scale, element, copy);
  if (loss == NPY_INTACT) return copy;
  if (loss == NPY_OVERFLOWED)
    console_say("%s gives a number that is too large for single precision", file->path);
  else if (loss == NPY_WRAPPED)
    console_say("%s holds an integer that is negative, or too large for %s", file->path,
                element_name(element));
  else
    console_say("%s holds an integer above 2^53 that float64 would round; subtract an offset, or "
                "save it as float64",
                file->path);
  return NULL;
}

bool input_file_is_at(const input_file *file, const char *path) {
  struct stat other;
  return file->mapping && !stat(path, &other) && other.st_dev == file->identity.st_dev &&
         other.st_ino == file->identity.st_ino;
}

void input_file_close(input_file *file) {
  for (int i = 0; i < file->copy_count; i++) free(file->copies[i]);
  if (file->mapping) munmap(file->mapping, file->identity.st_size);
}

// The draft's name is static because a signal handler reads it.
static char draft[PATH_MAX + 32];
static volatile sig_atomic_t draft_exists;

static void remove_draft(void) {
  if (draft_exists) unlink(draft);
  draft_exists = 0;
}

static void remove_draft_and_stop(int number) {
  remove_draft();
  raise(number);
}

static void guard_draft(void) {
  static const int fatal[] = {SIGHUP, SIGINT, SIGTERM};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
    struct sigaction action;
    sigaction(fatal[i], NULL, &action);
    if (action.sa_handler == SIG_IGN) continue; // as under nohup
    action = (struct sigaction){.sa_handler = remove_draft_and_stop, .sa_flags = SA_RESETHAND};
    sigaction(fatal[i], &action, NULL);
  }
  signal(SIGXFSZ, SIG_IGN); // a file size limit then fails the write, as a full disk does
}

static mode_t new_file_mode(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

static FILE *open_draft(const char *destination, mode_t mode) {
  const char *slash = strrchr(destination, '/');
  int folder_length = slash ? (int)(slash + 1 - destination) : 0;
  snprintf(draft, sizeof draft, "%.*s.nufft-XXXXXX", folder_length, destination);
  guard_draft();
  int descriptor = mkostemp(draft, O_CLOEXEC);
  if (descriptor < 0) return NULL;
  draft_exists = 1;
  fchmod(descriptor, mode); // some file systems have no modes, and refuse
  return fdopen(descriptor, "wb");
}

bool output_file_open(output_file *file, const char *path) {
  file->path = path;
  struct stat old;
  bool exists = !stat(path, &old);
  if (exists && !S_ISREG(old.st_mode)) {
    file->stream = fopen(path, "wbe");
  } else if (exists ? !access(path, W_OK) : errno == ENOENT) {
    file->destination = exists ? realpath(path, NULL) : strdup(path);
    if (file->destination)
      file->stream = open_draft(file->destination, exists ? old.st_mode & 0777 : new_file_mode());
  }
  return file->stream || console_fail("cannot write %s: %s", path, strerror(errno));
}

bool output_file_commit(output_file *file, const npy_shape *shape, nufft_type element,
                        const void *data) {
  char header[NPY_HEADER_BYTES];
  size_t header_bytes = npy_format_header(shape, element, header);
  size_t count = npy_shape_count(shape);
  bool written = fwrite(header, 1, header_bytes, file->stream) == header_bytes &&
                 fwrite(data, element_bytes(element), count, file->stream) == count &&
                 !fflush(file->stream);
  if (written && file->destination)
    written = !fsync(fileno(file->stream)) && !rename(draft, file->destination);
  if (!written) return console_fail("cannot write %s: %s", file->path, strerror(errno));
  draft_exists = 0;
  return true;
}

void output_file_close(output_file *file) {
  if (file->stream) fclose(file->stream);
  remove_draft();
  free(file->destination);
}
