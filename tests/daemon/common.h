// What the daemon's tests share. Problems here are 1D, in double precision, and of type 1 or 2.
#ifndef NUFFT_TESTS_DAEMON_COMMON_H
#define NUFFT_TESTS_DAEMON_COMMON_H

#include "tests/support/accuracy.h"
#include "tests/support/daemon.h"
#include "tests/support/testing.h"

#include <nufft.h>

// Enough that the input cannot be sent without the daemon's credit.
enum { POINTS_PAST_CREDIT = 2000000 };

nufft_opts options_for(const char *server);
test_problem make_problem(int type, int64_t points, int64_t modes);

// These clear the output first, and return the call's status.
int run_one_shot(test_problem *problem, const nufft_opts *opts);
int run_plan(nufft_plan plan, test_problem *problem);

int set_points(nufft_plan plan, const test_problem *problem);

// A plan with the problem's points. Asserts success, as do the rest.
nufft_plan make_plan(const test_problem *problem, const nufft_opts *opts);

nufft_status status_of(const char *server);

// Waits until the daemon has no job, that many handles and, if none, no memory beyond its plans.
void await_rest(const char *server, int64_t handles);

void assert_exact(int status, test_problem *problem);

// The status is `code`, and the thread's last error contains `cause`.
void assert_error(int status, int code, const char *cause);

void assert_child_succeeds(pid_t child);

// Holds a loopback port, without listening, until the returned descriptor is closed. A daemon can
// still bind it.
int reserve_port(char endpoint[32]);

#endif
