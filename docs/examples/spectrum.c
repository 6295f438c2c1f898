/* Finds the frequency of a tone that was sampled at uneven times: first with one call, then for
 * several tones with a plan. It uses the daemon if one is running.
 *
 *   cc spectrum.c $(pkg-config --cflags --libs nufft) -lm
 */
#include <nufft.h>

#include <complex.h>
#include <math.h>
#include <stdio.h>

enum { SAMPLES = 5000, MODES = 1000 };

static double times[SAMPLES];
static nufft_complex tone[SAMPLES], spectrum[MODES];

static void record_tone(int frequency) {
  for (int j = 0; j < SAMPLES; j++) tone[j] = cexp(I * (frequency * times[j]));
}

/* Prints the strongest mode, and says whether it is the right one. spectrum[0] is k = -MODES/2. */
static int finds(int frequency) {
  int peak = 0;
  for (int i = 1; i < MODES; i++)
    if (cabs(spectrum[i]) > cabs(spectrum[peak])) peak = i;
  double amplitude = cabs(spectrum[peak]) / SAMPLES;
  printf("frequency %4d, amplitude %.8f\n", peak - MODES / 2, amplitude);
  return peak - MODES / 2 == frequency && fabs(amplitude - 1) < 1e-8;
}

/* Status 1 is only a warning: the tolerance was below what the precision can give. */
static int succeeds(int status) {
  if (status) fprintf(stderr, "%s\n", nufft_last_error());
  return status <= NUFFT_WARNING_TOLERANCE;
}

int main(void) {
  /* Uneven times, within one period of 2 pi. */
  for (int j = 0; j < SAMPLES; j++) times[j] = fmod(0.618034 * j * j, 6.28);

  record_tone(137);
  int good =
      succeeds(nufft1d1(SAMPLES, times, tone, -1, 1e-9, MODES, spectrum, NULL)) && finds(137);

  /* A plan sends and sorts the points once, for any number of transforms. */
  const int64_t modes[] = {MODES};
  nufft_plan plan = NULL;
  good = good && succeeds(nufft_makeplan(1, 1, modes, -1, 1, 1e-9, &plan, NULL)) &&
         succeeds(nufft_setpts(plan, SAMPLES, times, NULL, NULL, 0, NULL, NULL, NULL));
  for (int frequency = -400; good && frequency <= 400; frequency += 200) {
    record_tone(frequency);
    good = succeeds(nufft_execute(plan, tone, spectrum)) && finds(frequency);
  }
  nufft_destroy(plan);
  return good ? 0 : 1;
}
