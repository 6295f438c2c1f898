// How libnufft decides where a call runs. Discovery is given paths in the test's own folder.
#include "client/lib/embedded/pointer.h"
#include "client/lib/remote/route.h"
#include "tests/daemon/common.h"

#include <dlfcn.h>
#include <errno.h>
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static test_daemon server;
static char config[128], absent[128];
static error_record error;

static void assert_route(const char *user, const char *system, const char *expected) {
  route route;
  assert_int_equal(route_discover(config, user, system, &route, &error), 0);
  assert_string_equal(route.server, expected);
}

static void write_config(const char *text) {
  FILE *file = fopen(config, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
}

static void discovery_follows_the_documented_order(void **state) {
  (void)state;
  assert_route(absent, absent, "embedded");
  assert_route(NULL, server.endpoint, server.endpoint);
  assert_route(absent, server.endpoint, server.endpoint);
  assert_route(server.endpoint, absent, server.endpoint);
  write_config("\xEF\xBB\xBF# saved on Windows\r\n\r\n  server = embedded # for now\r\n");
  assert_route(server.endpoint, server.endpoint, "embedded");
  write_config("# saved long ago\rserver = embedded\r");
  assert_route(server.endpoint, server.endpoint, "embedded");
  write_config("# nothing set");
  assert_route(server.endpoint, absent, server.endpoint);
  write_config("\nsevrer = embedded\n");
  route route;
  assert_int_equal(route_discover(config, NULL, absent, &route, &error), NUFFT_ERROR_ARGUMENT);
  assert_non_null(strstr(error.message, "line 2"));
  write_config("[client] server = embedded\n");
  assert_int_equal(route_discover(config, NULL, absent, &route, &error), NUFFT_ERROR_ARGUMENT);
  assert_non_null(strstr(error.message, "under no heading"));
  unlink(config);
}

static void a_forbidden_socket_is_an_error_that_names_its_group(void **state) {
  (void)state;
  assert_int_equal(endpoint_explain(server.endpoint, EACCES, &error), NUFFT_ERROR_CONNECTION);
  struct group *group = getgrgid(getegid());
  assert_non_null(strstr(error.message, "mode 700 and belongs to the group"));
  if (group) assert_non_null(strstr(error.message, group->gr_name));
}

static void a_users_folder_must_be_private(void **state) {
  (void)state;
  char endpoint[ENDPOINT_BYTES], folder[128];
  setenv("XDG_RUNTIME_DIR", server.folder, 1);
  assert_int_equal(endpoint_of_user(true, endpoint, &error), 0);
  snprintf(folder, sizeof folder, "%s/nufft", server.folder);
  assert_int_equal(chmod(folder, 0777), 0);
  assert_int_equal(endpoint_of_user(false, endpoint, &error), NUFFT_ERROR_CONNECTION);
}

static void settings_are_obeyed_or_refused(void **state) {
  (void)state;
  test_problem problem = make_problem(1, 100, 50);
  setenv("NUFFT_SERVER", server.endpoint, 1);
  assert_string_equal(status_of(NULL).server, server.endpoint);
  assert_string_equal(status_of(NULL).chosen_by, "NUFFT_SERVER");
  setenv("NUFFT_DEVICE", "cpu", 1);
  assert_string_equal(status_of("embedded").chosen_by, "opts.server");
  assert_string_equal(status_of("embedded").device, "cpu");
  setenv("NUFFT_TIMEOUT", "soon", 1);
  assert_error(run_one_shot(&problem, NULL), NUFFT_ERROR_ARGUMENT, "NUFFT_TIMEOUT");
  unsetenv("NUFFT_TIMEOUT");

  nufft_opts opts = options_for("embedded");
  setenv("NUFFT_DEVICE", "gpu", 1);
  assert_error(run_one_shot(&problem, &opts), NUFFT_ERROR_ARGUMENT, "NUFFT_DEVICE");
  setenv("NUFFT_DEVICE", "cuda:99", 1);
  assert_int_equal(run_one_shot(&problem, &opts), NUFFT_ERROR_DEVICE);
  setenv("NUFFT_DEVICE", "cpu", 1);
  static const char *const malformed[] = {"embeded", "ipc://", "ipc://@name", "tcp://:1"};
  for (int i = 0; i < TEST_COUNT(malformed); i++) {
    opts.server = malformed[i];
    assert_error(run_one_shot(&problem, &opts), NUFFT_ERROR_ARGUMENT, malformed[i]);
  }
  test_problem_destroy(&problem);
}

static void options_of_other_releases_are_read(void **state) {
  (void)state;
  test_problem problem = make_problem(1, 100, 50);
  struct {
    nufft_opts opts;
    char later[16];
  } given = {options_for(server.endpoint), "ignored"};
  given.opts.size = sizeof given;
  assert_exact(run_one_shot(&problem, &given.opts), &problem);
  given.opts.modeord = 77;
  assert_error(run_one_shot(&problem, &given.opts), NUFFT_ERROR_ARGUMENT, "modeord is 77");
  given.opts.size = offsetof(nufft_opts, modeord);
  assert_exact(run_one_shot(&problem, &given.opts), &problem);
  given.opts.size = 0;
  assert_error(run_one_shot(&problem, &given.opts), NUFFT_ERROR_ARGUMENT, "opts.size is 0");
  test_problem_destroy(&problem);
}

static void pointers_are_told_apart_once_the_driver_is_loaded(void **state) {
  (void)state;
  static _Alignas(1 << 14) char memory[1 << 14];
  job job = {.array_count = 5};
  for (int i = 0; i < 4; i++) job.arrays[i] = (job_array){.bytes = 8, .data = memory + (i << 12)};
  job.arrays[4].data = job.arrays[2].data; // but it is empty
  int devices[JOB_MAX_ARRAYS];
  pointer_locate(&job, devices);
  for (int i = 0; i < job.array_count; i++) assert_int_equal(devices[i], POINTER_HOST);
  assert_null(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
  assert_non_null(dlopen(test_build_path("tests/fake/libfake_driver.so").text, RTLD_NOW));
  pointer_locate(&job, devices);
  const int expected[] = {POINTER_HOST, POINTER_HOST, 3, 1, POINTER_HOST};
  assert_memory_equal(devices, expected, sizeof expected);
}

int main(int argc, char **argv) {
  // The fake driver would mislead every later call, so it has a process to itself.
  if (argc > 1 && strcmp(argv[1], "pointers") == 0) {
    const struct CMUnitTest alone[] = {
        cmocka_unit_test(pointers_are_told_apart_once_the_driver_is_loaded)};
    return cmocka_run_group_tests(alone, NULL, NULL);
  }
  if (!test_daemon_start(&server, "cpu", NULL)) return 1;
  snprintf(config, sizeof config, "%s/client.conf", server.folder);
  snprintf(absent, sizeof absent, "ipc://%s/absent", server.folder);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(discovery_follows_the_documented_order),
      cmocka_unit_test(a_forbidden_socket_is_an_error_that_names_its_group),
      cmocka_unit_test(a_users_folder_must_be_private),
      cmocka_unit_test(settings_are_obeyed_or_refused),
      cmocka_unit_test(options_of_other_releases_are_read)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  return !test_daemon_stop(&server) || failures;
}
