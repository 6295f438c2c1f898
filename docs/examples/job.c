// A call by name: describe a job to learn its result's shape, allocate that, and run it.
#include <nufft.h>

#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 1000, MODES = 16 };

int main(void) {
  static double x[POINTS];
  static double complex c[2][POINTS];
  for (int j = 0; j < POINTS; j++) {
    x[j] = 6.283185307179586 * j / POINTS;
    c[0][j] = cexp(-3 * I * x[j]);
    c[1][j] = cexp(-5 * I * x[j]);
  }
  nufft_parameter parameters[] = {nufft_integer("type", 1), nufft_real("tol", 1e-9),
                                  nufft_integer("modes", MODES)};
  nufft_array arrays[NUFFT_MAX_ARRAYS] = {
      {.name = "x", .data = x, .type = NUFFT_FLOAT64, .rank = 1, .shape = {POINTS}},
      {.name = "c", .data = c, .type = NUFFT_COMPLEX128, .rank = 2, .shape = {2, POINTS}}};
  nufft_job job = {.size = sizeof job,
                   .name = "nufft",
                   .parameters = parameters,
                   .parameter_count = 3,
                   .arrays = arrays,
                   .array_count = 2};

  // The description completes the job's own list: f comes last, with the shape (2, MODES).
  double complex *f = NULL;
  int status = nufft_describe(&job, NULL, arrays, &job.array_count);
  if (!status) {
    nufft_array *result = &arrays[job.array_count - 1];
    result->data = f = calloc((size_t)(result->shape[0] * result->shape[1]), sizeof *f);
    status = nufft_call(&job, NULL, NULL);
  }
  if (status) fprintf(stderr, "%s\n", nufft_last_error());
  for (int i = 0; !status && f && i < 2 * MODES; i++)
    if (cabs(f[i]) > POINTS / 2.0)
      printf("vector %d has mode %d\n", i / MODES, i % MODES - MODES / 2);
  free(f);
  return status;
}
