// Published measurements, read from $NUFFT_TEST_DATA or from ../shared/data beside the checkout.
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

// Reads the lines that start with a digit. Skips the test if there is no such file.
static const table *read_table(const char *name) {
  static table data;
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

static void check_period(test_problem *p, int64_t zero_mode, double cycles_per_day) {
  if (!expect_success(run_one_shot(p, false), p) || !check_output(p, ANY_INPUT)) return;
  const double complex *spectrum = (double complex *)p->f + zero_mode;
  int64_t peak = 1;
  for (int64_t k = 1; zero_mode + k < test_problem_f(p).length; k++)
    if (cabs(spectrum[k]) > cabs(spectrum[peak])) peak = k;
  double hours = 24 / ((double)peak * cycles_per_day);
  print_message("type %d finds a period of %.4f h\n", p->type, hours);
  expect(fabs(hours - 2.580) < 0.0005, "the period should be 2.580 h");
}

// LINEAR object 11375941: time in days, and magnitude.
static void public_data_light_curve(void) {
  const table *curve = read_table("light_curve.csv");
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
    check_period(&p, type == 1 ? frequencies : 0, cycles_per_day);
    test_problem_destroy(&p);
  }
}

// The Event Horizon Telescope's visibilities: u and v in wavelengths, amplitude, phase in degrees.
static void public_data_dirty_image(void) {
  const table *visibilities = read_table("m87_visibilities.csv");
  const double degree = M_PI / 180, pixel = 2e-6 / 3600 * degree;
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

const suite_test public_data_tests[] = {SUITE_TEST(public_data_light_curve, STANDARD),
                                        SUITE_TEST(public_data_dirty_image, STANDARD),
                                        {0}};
