#include "client/cli/io/system.h"

// Each system has its own calls for access control lists.
bool system_copy_attributes(int from, const struct stat *old, int to) {
  (void)from, (void)old, (void)to;
  return false;
}

bool system_reserve(int descriptor, size_t size) {
  (void)descriptor, (void)size;
  return true;
}

void system_use_huge_pages(void *memory, size_t size) { (void)memory, (void)size; }
