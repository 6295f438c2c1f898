// The .npy parser on bytes that NumPy would not write. cli_test.py covers those that it does.
#include "client/cli/io/npy.h"
#include "tests/support/random.h"
#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct file {
  unsigned char bytes[512];
  size_t size;
} file;

static file make_file(const char *dictionary, size_t data_bytes) {
  file result = {"\x93NUMPY\x01", 10 + strlen(dictionary) + data_bytes};
  result.bytes[8] = (unsigned char)strlen(dictionary);
  snprintf((char *)result.bytes + 10, sizeof result.bytes - 10, "%s", dictionary);
  return result;
}

static const char sound[] = "{'descr': '>i2', 'fortran_order': True, 'shape': (3, 2, 4), }\n";
enum { SOUND_BYTES = 2 * 3 * 2 * 4 };

// Parses, and reads every element, in a block of the exact size, so that ASan sees any overrun.
static int parse(const file *source, error_record *error) {
  unsigned char *bytes = test_allocate((int64_t)source->size, 1);
  memcpy(bytes, source->bytes, source->size);
  npy_array array;
  int status = npy_parse(bytes, source->size, &array, error);
  if (!status) {
    void *dense = test_allocate(npy_shape_count(&array.shape), 16);
    npy_convert(&array, 1, NUFFT_COMPLEX128, dense);
    free(dense);
  }
  free(bytes);
  return status;
}

static void every_prefix_is_truncated(void **state) {
  (void)state;
  file source = make_file(sound, SOUND_BYTES);
  error_record error;
  assert_int_equal(parse(&source, &error), NUFFT_OK);
  while (--source.size) {
    assert_int_not_equal(parse(&source, &error), NUFFT_OK);
    assert_non_null(strstr(error.message, "truncated"));
  }
}

static void headers_of_other_writers_are_read(void **state) {
  (void)state;
  static const char *const dictionaries[] = {
      "{'descr': '<f8', 'fortran_order': False, 'shape': (2L, 1L), }",
      "{\"shape\":(2,),\"descr\":\"=f8\",\"fortran_order\":True}",
      "{ 'descr' : 'c16' , 'fortran_order' : False , 'shape' : ( ) }   \n"};
  for (int i = 0; i < TEST_COUNT(dictionaries); i++) {
    file source = make_file(dictionaries[i], 16);
    error_record error;
    if (parse(&source, &error)) fail_msg("%s: %s", dictionaries[i], error.message);
  }
}

static void bad_headers_are_refused(void **state) {
  (void)state;
#define WITH_SHAPE(shape) "{'descr': '<f8', 'fortran_order': False, 'shape': " shape "}"
  static const char *const cases[][2] = {
      {WITH_SHAPE("(-1,)"), "malformed"},
      {WITH_SHAPE("(99999999999999999999,)"), "malformed"},
      {WITH_SHAPE("(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)"), "32"},
      {WITH_SHAPE("(4294967296, 4294967296)"), "too large"},
      {WITH_SHAPE("(0, 4294967296, 4294967296)"), "too large"},
      {WITH_SHAPE("(1,)") "junk", "malformed"},
      {WITH_SHAPE("(1,), 'more': 1"), "malformed"},
      {"{'descr': '<f8', 'shape': (1,)}", "malformed"},
      {"{'descr': '', 'fortran_order': False, 'shape': (1,)}", "dtype"},
      {"{'descr': '<f3', 'fortran_order': False, 'shape': (1,)}", "'<f3'"}};
  for (int i = 0; i < TEST_COUNT(cases); i++) {
    file source = make_file(cases[i][0], 8);
    error_record error = {0};
    if (!parse(&source, &error) || !strstr(error.message, cases[i][1]))
      fail_msg("%s gave \"%s\"", cases[i][0], error.message);
  }
}

static void damaged_files_are_read_or_refused(void **state) {
  (void)state;
  static const char letters[] = "0123456789(),'<>fciub \x00\xff";
  test_random random = {1};
  int accepted = 0;
  for (int round = 0; round < 50000; round++) {
    file source = make_file(sound, SOUND_BYTES);
    for (int change = 0; change <= round % 3; change++)
      source.bytes[test_random_integer(&random, 0, 9 + sizeof sound)] =
          letters[test_random_integer(&random, 0, sizeof letters - 2)];
    error_record error = {0};
    if (parse(&source, &error))
      assert_true(error.message[0]);
    else
      accepted++;
  }
  assert_in_range(accepted, 1, 25000);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_prefix_is_truncated),
                                     cmocka_unit_test(headers_of_other_writers_are_read),
                                     cmocka_unit_test(bad_headers_are_refused),
                                     cmocka_unit_test(damaged_files_are_read_or_refused)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
