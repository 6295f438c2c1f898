#include "tests/bench/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const char usage[] =
    "usage: nufft_bench [OPTION]... CASES\n"
    "  --peer FILE     a libcufinufft.so to compare with\n"
    "  --filter REGEX  only the cases whose names match\n"
    "  --skip LIST     any of execute,fresh,oneshot,search,floor,memory\n"
    "  --cufft         count the bare cuFFT call in the floor\n"
    "  --plan          show our grid, kernel width and method\n"
    "  --scaling       run each case with 1e6 to 2e8 points\n"
    "  --csv FILE      also write every figure to a file\n"
    "  --seed N        repeat a run's input\n"
    "Exits with 1 if one of our transforms failed or was inaccurate, 2 on bad usage, and 77 with\n"
    "no GPU.\n";

static bool skip_parts(bench_options *options, char *list) {
  // In the order of their bits.
  static char *const names[] = {"execute", "fresh", "oneshot", "search", "floor", "memory", NULL};
  while (*list) {
    char *name = NULL;
    int bit = getsubopt(&list, names, &name);
    if (bit < 0) {
      fprintf(stderr, "nufft_bench: there is no part \"%s\" to skip\n", name);
      return false;
    }
    options->parts &= ~(1U << bit);
  }
  return true;
}

static bool parse_seed(bench_options *options, const char *text) {
  char *end = NULL;
  options->seed = strtoull(text, &end, 10);
  if (*text && !*end) return true;
  fprintf(stderr, "nufft_bench: the seed \"%s\" is not a whole number\n", text);
  return false;
}

static bool apply(bench_options *options, int letter) {
  switch (letter) {
  case 'p':
    options->peer = optarg;
    options->parts |= BENCH_PART_PEER;
    return true;
  case 'f':
    options->filter = optarg;
    return true;
  case 'k':
    return skip_parts(options, optarg);
  case 'u':
    options->parts |= BENCH_PART_CUFFT;
    return true;
  case 'l':
    options->parts |= BENCH_PART_PLAN;
    return true;
  case 'g':
    options->parts |= BENCH_PART_SCALING;
    return true;
  case 'c':
    options->csv = optarg;
    return true;
  case 's':
    return parse_seed(options, optarg);
  default:
    options->help = letter == 'h';
    return false;
  }
}

bool bench_options_parse(bench_options *options, int argc, char **argv) {
  static const struct option known[] = {
      {"peer", required_argument, NULL, 'p'}, {"filter", required_argument, NULL, 'f'},
      {"skip", required_argument, NULL, 'k'}, {"cufft", no_argument, NULL, 'u'},
      {"plan", no_argument, NULL, 'l'},       {"scaling", no_argument, NULL, 'g'},
      {"csv", required_argument, NULL, 'c'},  {"seed", required_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},       {0}};
  *options = (bench_options){.parts = BENCH_PART_COLUMNS | BENCH_PART_SEARCH | BENCH_PART_FLOOR |
                                      BENCH_PART_MEMORY,
                             .seed = (uint64_t)time(NULL)};
  bool sound = true;
  for (int letter; sound && (letter = getopt_long(argc, argv, "", known, NULL)) != -1;)
    sound = apply(options, letter);
  if (sound && optind == argc - 1) {
    options->cases = argv[optind];
    return true;
  }
  fputs(usage, options->help ? stdout : stderr);
  return false;
}
