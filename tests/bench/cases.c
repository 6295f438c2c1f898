#include "tests/bench/cases.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME, DIM, TYPE, PRECISION, MODES, POINTS = MODES + 3, VECTORS, TOL, LAYOUT, FIELDS };

// Far past any memory, and far below where byte counts overflow.
static const double most_values = 1e12;

// A whole number from 1 to `most`, which may be written as 1.5e6; else 0.
static int64_t parse_count(const char *text, double most) {
  char *end = NULL;
  double value = strtod(text, &end);
  return !*end && value >= 1 && value <= most && value == floor(value) ? (int64_t)value : 0;
}

static const char *parse_sizes(char *const *fields, bench_case *shape) {
  shape->points = parse_count(fields[POINTS], INT_MAX);
  shape->vectors = (int)parse_count(fields[VECTORS], INT_MAX);
  if (!shape->points || !shape->vectors)
    return "points and ntrans must be whole numbers from 1 to 2147483647";
  double modes = 1;
  for (int axis = 0; axis < 3; axis++) {
    shape->modes[axis] = parse_count(fields[MODES + axis], axis < shape->dim ? INT_MAX : 1);
    if (!shape->modes[axis])
      return "N1, N2 and N3 must be whole numbers from 1 to 2147483647, and 1 beyond dim";
    modes *= (double)shape->modes[axis];
  }
  if (fmax(modes, (double)shape->points) * shape->vectors > most_values)
    return "an array would have more than 1e12 values";
  return NULL;
}

// Returns what is wrong, or NULL.
static const char *parse_case(char *const *fields, bench_case *shape) {
  static const char *const layouts[] = {"uniform", "cluster", "gauss", "radial"};
  if (snprintf(shape->name, sizeof shape->name, "%s", fields[NAME]) >= (int)sizeof shape->name ||
      strpbrk(shape->name, ",\"|"))
    return "a name has at most 63 characters, and no comma, quote or bar";
  shape->dim = (int)parse_count(fields[DIM], 3);
  shape->type = (int)parse_count(fields[TYPE], 3);
  if (!shape->dim || !shape->type) return "dim and type must be 1, 2 or 3";
  shape->single = strcmp(fields[PRECISION], "f32") == 0;
  if (!shape->single && strcmp(fields[PRECISION], "f64")) return "prec must be f32 or f64";
  char *end = NULL;
  shape->tol = strtod(fields[TOL], &end);
  if (*end || !(shape->tol > 0 && shape->tol < 1)) return "tol must lie between 0 and 1";
  for (shape->layout = 0; strcmp(fields[LAYOUT], layouts[shape->layout]); shape->layout++)
    if (shape->layout == BENCH_RADIAL) return "layout must be uniform, cluster, gauss or radial";
  return parse_sizes(fields, shape);
}

static const char *add_line(bench_cases *cases, char *line, const regex_t *filter) {
  static const char blanks[] = " \t\r\n", byte_order_mark[] = "\xef\xbb\xbf";
  if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0) line += strlen(byte_order_mark);
  line[strcspn(line, "#")] = '\0';
  char *fields[FIELDS + 1], *rest = NULL;
  int count = 0;
  while (count <= FIELDS && (fields[count] = strtok_r(count ? NULL : line, blanks, &rest))) count++;
  if (count == 0) return NULL;
  if (count != FIELDS) return "a case is: name dim type prec N1 N2 N3 points ntrans tol layout";

  bench_case shape = {0};
  const char *wrong = parse_case(fields, &shape);
  if (wrong || regexec(filter, shape.name, 0, NULL, 0)) return wrong;
  bench_case *items = reallocarray(cases->items, (size_t)cases->count + 1, sizeof *items);
  if (!items) return "out of memory";
  cases->items = items;
  items[cases->count++] = shape;
  return NULL;
}

static bench_cases read_file(FILE *file, const char *path, const regex_t *filter) {
  bench_cases cases = {0};
  char *line = NULL;
  size_t capacity = 0;
  const char *wrong = NULL;
  int number = 0;
  for (; !wrong && getline(&line, &capacity, file) >= 0; number++)
    wrong = add_line(&cases, line, filter);
  if (ferror(file)) wrong = strerror(errno);
  free(line);
  if (!wrong) {
    if (!cases.count) fprintf(stderr, "%s: no case matches\n", path);
    return cases;
  }
  fprintf(stderr, "%s:%d: %s\n", path, number, wrong);
  free(cases.items);
  return (bench_cases){0};
}

bench_cases bench_cases_read(const char *path, const char *filter) {
  bench_cases cases = {0};
  regex_t pattern;
  if (regcomp(&pattern, filter ? filter : "^", REG_EXTENDED | REG_NOSUB)) {
    fprintf(stderr, "the filter \"%s\" is not a regular expression\n", filter ? filter : "");
    return cases;
  }
  FILE *file = fopen(path, "r");
  if (file) {
    cases = read_file(file, path, &pattern);
    fclose(file);
  } else {
    perror(path);
  }
  regfree(&pattern);
  return cases;
}

int64_t bench_case_f_length(const bench_case *shape) {
  return shape->type == 3 ? shape->points : shape->modes[0] * shape->modes[1] * shape->modes[2];
}

int64_t bench_case_input_length(const bench_case *shape) {
  return shape->type == 2 ? bench_case_f_length(shape) : shape->points;
}

int64_t bench_case_output_length(const bench_case *shape) {
  return shape->type == 2 ? shape->points : bench_case_f_length(shape);
}

int64_t bench_case_real_bytes(const bench_case *shape) {
  return shape->single ? sizeof(float) : sizeof(double);
}
