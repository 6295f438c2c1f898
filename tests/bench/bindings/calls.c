// The C row of the table that `run` prints or, with DROP_IN, libfinufft's.
#include "core/base/clock.h"

#include <nufft.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef DROP_IN
#define CALL(suffix) finufft##suffix
__typeof__(nufft1d1) finufft1d1;
__typeof__(nufft_makeplan) finufft_makeplan;
__typeof__(nufft_setpts) finufft_setpts;
__typeof__(nufft_execute) finufft_execute;
__typeof__(nufft_destroy) finufft_destroy;
#else
#define CALL(suffix) nufft##suffix
#endif

int main(int count, char **arguments) {
  if (count != 3) return 2;
  int64_t points = strtoll(arguments[1], NULL, 10), calls = strtoll(arguments[2], NULL, 10);
  double *x = calloc(points, sizeof *x);
  nufft_complex *c = calloc(points, sizeof *c), *f = calloc(points, sizeof *f);
  int status = !x || !c || !f;
  for (int64_t j = 0; j < points && !status; j++) c[j] = x[j] = fmod((double)(j * j), 2 * M_PI);

  nufft_plan plan = NULL;
  if (!status) status = CALL(_makeplan)(1, 1, &points, 1, 1, 1e-6, &plan, NULL);
  if (!status) status = CALL(_setpts)(plan, points, x, NULL, NULL, 0, NULL, NULL, NULL);
  double least[2] = {INFINITY, INFINITY};
  for (int planned = 0; planned < 2; planned++)
    for (int64_t call = 0; call < calls && !status; call++) {
      double start = clock_seconds();
      status =
          planned ? CALL(_execute)(plan, c, f) : CALL(1d1)(points, x, c, 1, 1e-6, points, f, NULL);
      least[planned] = fmin(least[planned], clock_seconds() - start);
    }
  if (!status) printf("%.1f | %.1f\n", 1e6 * least[0], 1e6 * least[1]);
  CALL(_destroy)(plan);
  free(x), free(c), free(f);
  return status;
}
