// The benchmarks' list of cases, and its reader. cases.txt shows the format. A list belongs to its
// caller, and nothing here has state.
#ifndef NUFFT_BENCH_CASES_H
#define NUFFT_BENCH_CASES_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bench_layout {
  BENCH_UNIFORM,
  BENCH_CLUSTER, // all in a box at the origin, four mode spacings wide
  BENCH_GAUSS,   // a bell around the origin, as a radio array's baselines are
  BENCH_RADIAL,  // golden-angle spokes through the origin, in the order an MRI scanner reads them
} bench_layout;

typedef struct bench_case {
  char name[64];
  int dim, type;
  bool single;
  int64_t modes[3]; // 1 beyond `dim`; for type 3, the width of the targets' box
  int64_t points;   // type 3 has as many targets
  int vectors;
  double tol;
  bench_layout layout;
} bench_case;

typedef struct bench_cases {
  bench_case *items; // for free()
  int count;
} bench_cases;

// Reads the cases whose names match the POSIX extended regular expression `filter`, or all if it is
// NULL. If any line is bad or no case matches, prints why and returns an empty list.
bench_cases bench_cases_read(const char *path, const char *filter);

// The complex values in one vector of f, of the input and of the output.
int64_t bench_case_f_length(const bench_case *shape);
int64_t bench_case_input_length(const bench_case *shape);
int64_t bench_case_output_length(const bench_case *shape);

int64_t bench_case_real_bytes(const bench_case *shape);

#ifdef __cplusplus
}
#endif
#endif
