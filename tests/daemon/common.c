#include "tests/daemon/common.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

nufft_opts options_for(const char *server) {
  return (nufft_opts){.size = sizeof(nufft_opts), .server = server};
}

test_problem make_problem(int type, int64_t points, int64_t modes) {
  test_problem problem = {.type = type,
                          .dim = 1,
                          .sign = 1,
                          .tol = 1e-9,
                          .modes = {modes},
                          .points = points,
                          .random = {(uint64_t)(points + modes)}};
  test_problem_create(&problem);
  return problem;
}

int run_one_shot(test_problem *p, const nufft_opts *opts) {
  test_problem_clear_output(p);
  const double *x = p->coordinates[0];
  return p->type == 1 ? nufft1d1(p->points, x, p->c, p->sign, p->tol, p->modes[0], p->f, opts)
                      : nufft1d2(p->points, x, p->c, p->sign, p->tol, p->modes[0], p->f, opts);
}

int run_plan(nufft_plan plan, test_problem *problem) {
  test_problem_clear_output(problem);
  return nufft_execute(plan, problem->c, problem->f);
}

int set_points(nufft_plan plan, const test_problem *p) {
  return nufft_setpts(plan, p->points, p->coordinates[0], p->coordinates[1], p->coordinates[2], 0,
                      NULL, NULL, NULL);
}

nufft_plan make_plan(const test_problem *p, const nufft_opts *opts) {
  nufft_plan plan = NULL;
  if (nufft_makeplan(p->type, p->dim, p->modes, p->sign, (int)p->vectors, p->tol, &plan, opts) ||
      set_points(plan, p))
    fail_msg("%s", nufft_last_error());
  return plan;
}

nufft_status status_of(const char *server) {
  nufft_opts opts = options_for(server);
  nufft_status status = {.size = sizeof status};
  if (nufft_get_status(&opts, &status)) fail_msg("%s", nufft_last_error());
  return status;
}

void await_rest(const char *server, int64_t handles) {
  nufft_status now = {0};
  for (int tries = 0; tries < 3000; tries++, usleep(10000)) {
    now = status_of(server);
    if (now.jobs_active == 0 && now.handles == handles &&
        (handles > 0 || now.memory_bytes <= now.cache_bytes))
      return;
  }
  fail_msg("the daemon still has %lld jobs, %lld handles and %lld bytes",
           (long long)now.jobs_active, (long long)now.handles, (long long)now.memory_bytes);
}

void assert_exact(int status, test_problem *problem) {
  if (status) fail_msg("status %d: %s", status, nufft_last_error());
  assert_true(test_output_is_exact(problem));
}

void assert_error(int status, int code, const char *cause) {
  if (status != code || !strstr(nufft_last_error(), cause))
    fail_msg("got %d \"%s\", not %d \"%s\"", status, nufft_last_error(), code, cause);
}

void assert_child_succeeds(pid_t child) {
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

int reserve_port(char endpoint[32]) {
  int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), reuse = 1;
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  assert_int_equal(bind(holder, (struct sockaddr *)&address, size), 0);
  assert_int_equal(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &reuse, sizeof reuse), 0);
  assert_int_equal(getsockname(holder, (struct sockaddr *)&address, &size), 0);
  snprintf(endpoint, 32, "tcp://127.0.0.1:%d", ntohs(address.sin_port));
  return holder;
}
