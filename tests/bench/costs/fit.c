// Levenberg-Marquardt on the constants' logarithms, which keeps them positive.
#include "tests/bench/costs/fit.h"

#include "tests/bench/costs/table.h"
#include "tests/support/testing.h"

#include <stdlib.h>

enum { N = TABLE_CONSTANTS, ITERATIONS = 30 };

// Moving a constant by a factor of e costs as much as one sample that misses by this.
static const double pull = 0.2;
static const double difference_step = 1e-3;

typedef struct fitting {
  const cuda_device *device;
  const sample *samples;
  int count;
  cost_table first;
} fitting;

// The logarithm of each constant over its first value.
typedef struct shifts {
  double of[N];
} shifts;

double fit_miss(const cuda_device *device, const sample *sample) {
  return log(sample_predict(device, sample) / sample->seconds);
}

// Sets the table, fills `misses`, and returns what is minimised.
static double evaluate(const fitting *job, const shifts *shift, double *misses) {
  double sum = 0;
  for (int k = 0; k < N; k++) {
    trial_table.constants[k] = job->first.constants[k] * exp(shift->of[k]);
    sum += pull * pull * shift->of[k] * shift->of[k];
  }
  for (int i = 0; i < job->count; i++) {
    misses[i] = fit_miss(job->device, &job->samples[i]);
    sum += misses[i] * misses[i];
  }
  return sum;
}

static double dot(const double *a, const double *b, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += a[i] * b[i];
  return sum;
}

// Gauss-Jordan elimination, for a positive definite matrix with the right side as its last column.
static void solve(double system[N][N + 1]) {
  for (int k = 0; k < N; k++) {
    for (int j = N; j >= k; j--) system[k][j] /= system[k][k];
    for (int i = 0; i < N; i++)
      for (int j = N; i != k && j >= k; j--) system[i][j] -= system[i][k] * system[k][j];
  }
}

// `slopes` has a row for each constant.
static shifts take_step(const fitting *job, shifts shift, const double *misses,
                        const double *slopes, double damping) {
  static double system[N][N + 1];
  int64_t row = job->count;
  for (int k = 0; k < N; k++) {
    for (int j = 0; j < N; j++) system[k][j] = dot(slopes + k * row, slopes + j * row, job->count);
    system[k][k] += pull * pull + damping;
    system[k][N] = dot(slopes + k * row, misses, job->count) + pull * pull * shift.of[k];
  }
  solve(system);
  for (int k = 0; k < N; k++) shift.of[k] -= system[k][N];
  return shift;
}

void fit_table(const cuda_device *device, const sample *samples, int count) {
  fitting job = {device, samples, count, trial_table};
  double *misses = test_allocate(count, sizeof *misses);
  double *slopes = test_allocate((int64_t)N * count, sizeof *slopes), damping = 1;
  shifts shift = {0};
  for (int iteration = 0; iteration < ITERATIONS; iteration++) {
    double before = evaluate(&job, &shift, misses);
    for (int k = 0; k < N; k++) {
      shifts moved = shift;
      moved.of[k] += difference_step;
      double *row = slopes + (int64_t)k * count;
      evaluate(&job, &moved, row);
      for (int i = 0; i < count; i++) row[i] = (row[i] - misses[i]) / difference_step;
    }
    shifts next = take_step(&job, shift, misses, slopes, damping);
    bool better = evaluate(&job, &next, misses) < before;
    if (better) shift = next;
    damping *= better ? 0.5 : 4;
  }
  evaluate(&job, &shift, misses);
  free(misses);
  free(slopes);
}
