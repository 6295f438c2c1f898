// Two uses from astronomy. Each runs on simulated measurements, and on published ones if
// $NUFFT_TEST_DATA or the build's default folder holds them.
#include "tests/conformance/check.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ROWS = 20000, COLUMNS = 8 };

typedef struct table {
  int rows;
  double cells[MAX_ROWS][COLUMNS]; // 0 where a cell is not a number
} table;

static table data;

// Reads the lines that start with a digit. Skips the test if there is no such file.
static const table *read_table(const char *name) {
  const char *folder = getenv("NUFFT_TEST_DATA");
  char path[PATH_MAX], line[512];
  snprintf(path, sizeof path, "%s/%s", folder ? folder : TEST_DATA_FOLDER, name);
  FILE *file = fopen(path, "r");
  data.rows = 0;
  if (!file) {
    suite_skip("there is no %s; NUFFT_TEST_DATA names its folder\n", path);
    return &data;
  }
  while (data.rows < MAX_ROWS && fgets(line, sizeof line, file)) {
    if (!isdigit((unsigned char)line[0])) continue;
    char *rest = line;
    for (int column = 0; column < COLUMNS && rest; column++)
      data.cells[data.rows][column] = strtod(strsep(&rest, ","), NULL);
    data.rows++;
  }
  fclose(file);
  assert_in_range(data.rows, 1, MAX_ROWS - 1);
  return &data;
}

static void check_period(test_problem *p, int64_t zero_mode, double cycles_per_day,
                         double expected_hours) {
  if (!expect_success(run_one_shot(p, false), p) || !check_output(p, ANY_INPUT)) return;
  const double complex *spectrum = (double complex *)p->f + zero_mode;
  int64_t peak = 1;
  for (int64_t k = 1; zero_mode + k < test_problem_f(p).length; k++)
    if (cabs(spectrum[k]) > cabs(spectrum[peak])) peak = k;
  double hours = 24 / ((double)peak * cycles_per_day);
  print_message("type %d finds a period of %.4f h\n", p->type, hours);
  expect(fabs(hours - expected_hours) < 0.0005, "the period should be %.3f h", expected_hours);
}

// The columns are time in days, and magnitude.
static void check_light_curve(const table *curve, double hours) {
  const double cycles_per_day = 1e-4; // a fifth of the peak's width, over 2,000 days
  const int64_t frequencies = 240000; // up to one cycle an hour
  double mean = 0;
  for (int row = 0; row < curve->rows; row++) mean += curve->cells[row][1] / curve->rows;
  for (int type = 1; type <= 3; type += 2) {
    test_problem p = make_problem((test_problem){.type = type,
                                                 .dim = 1,
                                                 .tol = 1e-9,
                                                 .modes = {2 * frequencies},
                                                 .points = curve->rows,
                                                 .targets = frequencies});
    double step = 2 * M_PI * cycles_per_day;
    for (int row = 0; row < curve->rows; row++) {
      test_set_real(p.coordinates[0], false, row, (type == 1 ? step : 1) * curve->cells[row][0]);
      test_set(p.c, false, row, curve->cells[row][1] - mean);
    }
    for (int64_t k = 0; k < p.targets; k++)
      test_set_real(p.coordinates[3], false, k, step * (double)k);
    check_period(&p, type == 1 ? frequencies : 0, cycles_per_day, hours);
    test_problem_destroy(&p);
  }
}

// LINEAR object 11375941.
static void public_data_light_curve(void) {
  check_light_curve(read_table("light_curve.csv"), 2.580);
}

// A noisy variable star, seen by night in one season of each year. Its dates are far from 0.
static void simulated_light_curve(void) {
  const double hours = 3.117;
  test_random random = {suite.seed};
  data.rows = 280;
  for (int row = 0; row < data.rows; row++) {
    double night =
        (double)(365 * test_random_integer(&random, 0, 5) + test_random_integer(&random, 0, 180));
    double day = data.cells[row][0] = 52650 + night + test_random_real(&random, 0, 0.4);
    data.cells[row][1] =
        16 + 0.2 * sin(2 * M_PI * 24 / hours * day) + test_random_real(&random, -0.05, 0.05);
  }
  check_light_curve(&data, hours);
}

static const double degree = M_PI / 180, pixel = 2e-6 / 3600 * M_PI / 180;

// From column 3: u and v in wavelengths, amplitude, and phase in degrees.
static void check_dirty_image(const table *visibilities) {
  for (int single = 0; single < 2; single++) {
    test_problem p = make_problem((test_problem){
        .type = 1, .dim = 2, .single = single, .modes = {128, 128}, .points = visibilities->rows});
    for (int row = 0; row < visibilities->rows; row++) {
      const double *cells = visibilities->cells[row];
      for (int axis = 0; axis < 2; axis++)
        test_set_real(p.coordinates[axis], single, row, 2 * M_PI * pixel * cells[3 + axis]);
      test_set(p.c, single, row, cells[5] * cexp(I * degree * cells[6]));
    }
    check_sweep(&p, down_to_floor(&p, 1), ANY_INPUT);
    test_problem_destroy(&p);
  }
}

// From the Event Horizon Telescope.
static void public_data_dirty_image(void) { check_dirty_image(read_table("m87_visibilities.csv")); }

// A ring of 10 pixels' radius, off centre, on the arcs that the Earth's turning gives to baselines
// of very different lengths.
static void simulated_dirty_image(void) {
  enum { BASELINES = 21, TIMES = 300 };
  test_random random = {suite.seed};
  data.rows = 0;
  for (int baseline = 0; baseline < BASELINES; baseline++) {
    double length = (double)test_random_size(&random, 8000) * 1e6;
    double start = test_random_real(&random, 0, 2 * M_PI), tilt = test_random_real(&random, -1, 1);
    for (int time = 0; time < TIMES; time++) {
      double *cells = data.cells[data.rows++], angle = start + 1.5 * time / TIMES;
      double u = cells[3] = length * cos(angle), v = cells[4] = length * (0.2 * sin(angle) + tilt);
      cells[5] = j0(2 * M_PI * 10 * pixel * hypot(u, v));
      cells[6] = -360 * pixel * (3 * u - 5 * v);
    }
  }
  check_dirty_image(&data);
}

const suite_test measurement_tests[] = {SUITE_TEST(simulated_light_curve, STANDARD),
                                        SUITE_TEST(simulated_dirty_image, STANDARD),
                                        SUITE_TEST(public_data_light_curve, STANDARD),
                                        SUITE_TEST(public_data_dirty_image, STANDARD),
                                        {0}};
