#include "core/cpu/runtime/memory_limit.h"

#include "core/base/integers.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int64_t resource_limit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur < INT64_MAX ? (int64_t)limit.rlim_cur
                                                                        : INT64_MAX;
}

int64_t memory_limit_on_addresses(void) {
  return smaller(resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA));
}

// The file holds a number, or "max".
static int64_t read_limit(const char *path) {
  char text[32] = "";
  FILE *file = fopen(path, "re");
  if (!file) return INT64_MAX;
  int64_t limit = fgets(text, sizeof text, file) ? strtoll(text, NULL, 10) : 0;
  fclose(file);
  return limit > 0 ? limit : INT64_MAX;
}

// Of the group and all above it. In a container the mount may start part of the way down, and then
// only the shortest paths exist.
static int64_t lowest_limit(const char *root, const char *hierarchy, const char *group,
                            const char *name) {
  int64_t lowest = INT64_MAX;
  for (int end = 0;; end++) {
    if (group[end] && group[end] != '/') continue;
    char path[PATH_MAX];
    int length = snprintf(path, sizeof path, "%s%s%.*s/%s", root, hierarchy, end, group, name);
    if (length < (int)sizeof path) lowest = smaller(lowest, read_limit(path));
    if (!group[end]) return lowest;
  }
}

int64_t memory_limit_of_cgroup(const char *groups, const char *root) {
  FILE *file = fopen(groups, "re");
  if (!file) return INT64_MAX;
  int64_t lowest = INT64_MAX;
  // Each line is number:controllers:group, with no controllers in version 2.
  for (char line[PATH_MAX / 2]; fgets(line, sizeof line, file);) {
    char *group = line;
    line[strcspn(line, "\n")] = 0;
    strsep(&group, ":");
    const char *controllers = strsep(&group, ":");
    if (group && !*controllers)
      lowest = smaller(lowest, lowest_limit(root, "", group, "memory.max"));
    if (group && strcmp(controllers, "memory") == 0)
      lowest = smaller(lowest, lowest_limit(root, "/memory", group, "memory.limit_in_bytes"));
  }
  fclose(file);
  return lowest;
}

int64_t memory_limit_of_process(void) {
  int64_t limit = smaller(memory_limit_on_addresses(),
                          memory_limit_of_cgroup("/proc/self/cgroup", "/sys/fs/cgroup"));
  return smaller((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), limit - limit / 8);
}
