// A drop-in as its peer's wrappers use it: loaded by path, with no header of ours. Arrays are on
// the host; the layer treats GPU pointers no differently. The calls return the peer's codes.
#ifndef NUFFT_TESTS_COMPAT_DROPIN_H
#define NUFFT_TESTS_COMPAT_DROPIN_H

#include "tests/support/accuracy.h"
#include "tests/support/testing.h"

// Either option struct as words, so that the offsets are stated independently of the library's.
typedef struct options {
  _Alignas(8) int words[24];
} options;

// `name` is "finufft" or "cufinufft". `release` is a folder such as "2.5", or "." for none.
bool load_dropin(const char *name, const char *release);
void unload_dropin(void);

// Such as "_makeplan", in the problem's precision.
void *find_function(const test_problem *p, const char *suffix);

void write_default_options(options *opts);
options default_options(void);
test_problem make_problem(int type, int dim, bool single, int vectors);

int makeplan(const test_problem *p, void **plan, const options *opts);
int setpts(const test_problem *p, void *plan);
int execute(const test_problem *p, void *plan);
int destroy(const test_problem *p, void *plan);

// The two ways of running a whole problem.
int one_shot(const test_problem *p, const options *opts);
int planned(const test_problem *p, const options *opts);

// Runs one of those, and keeps what it printed on stderr.
extern char printed[1024];
int capture(int (*call)(const test_problem *, const options *), const test_problem *p,
            const options *opts);

void assert_both_ways_exact(test_problem *p, const options *opts);
void assert_fails(const test_problem *p, const options *opts, int code, const char *words);

// Tests that both drop-ins pass.
void all_36_one_shots_and_their_plans_are_exact(void **state);
void a_plan_outlives_a_restart_of_the_daemon(void **state);

#endif
