// What every test program includes: CMocka, after the headers that it needs, and small helpers.
// All of them may be called from any thread.
#ifndef NUFFT_TESTS_TESTING_H
#define NUFFT_TESTS_TESTING_H

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <cmocka.h>

// The exit status that CTest shows as a skip.
enum { TEST_SKIPPED = 77 };

#define TEST_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

// Fails the test unless a call returned `expected`, and shows the library's last message.
#define assert_status(call, expected, message)                                                     \
  do {                                                                                             \
    int returned = (call);                                                                         \
    if (returned != (expected)) fail_msg("%s returned %d: %s", #call, returned, message);          \
  } while (0)

// Zeroed memory for free(), never NULL: a test that runs out of memory aborts.
void *test_allocate(int64_t count, int64_t size);

typedef struct test_path {
  char text[PATH_MAX];
} test_path;

// A path in the build folder that holds this program, such as "bin/nufftd".
test_path test_build_path(const char *relative);

// A figure that /proc gives in kB, such as "VmRSS" in "/proc/self/status", in bytes; -1 if absent.
int64_t test_proc_bytes(const char *file, const char *field);

// Of this process.
int64_t test_thread_count(void);

#endif
