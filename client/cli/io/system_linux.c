#include "client/cli/io/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

// Access control lists and security labels are extended attributes.
bool system_copy_attributes(int from, const struct stat *old, int to) {
  static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
  ssize_t length = flistxattr(from, names, sizeof names);
  if ((length < 0 && errno != ENOTSUP) || fchown(to, old->st_uid, old->st_gid)) return false;
  fremovexattr(to, "system.posix_acl_access"); // the folder may have handed one down
  for (const char *name = names; name < names + length; name += strlen(name) + 1) {
    ssize_t size = fgetxattr(from, name, value, sizeof value);
    if (size < 0 || fsetxattr(to, name, value, size, 0)) return false;
  }
  return !fchmod(to, old->st_mode & ALLPERMS);
}

bool system_reserve(int descriptor, size_t size) {
  return !size || !fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) ||
         errno == EOPNOTSUPP;
}

void system_use_huge_pages(void *memory, size_t size) { madvise(memory, size, MADV_HUGEPAGE); }
