#include "client/cli/options.h"

#include "client/cli/console.h"
#include "core/operators/nufft/job.h"
#include "core/operators/solver/job.h"
#include "proto/endpoint.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const char options_help[] =
    "Usage:\n"
    "  nufft type1 POINTS --modes N[,N[,N]] [OPTION]... C.npy -o F.npy\n"
    "  nufft type2 POINTS [OPTION]... F.npy -o C.npy\n"
    "  nufft type3 POINTS TARGETS [OPTION]... C.npy -o F.npy\n"
    "  nufft solve POINTS --modes N[,N[,N]] [OPTION]... C.npy -o F.npy\n"
    "  nufft fft|rfft|fwht|butterfly|zeta|ntt [OPTION]... X.npy -o Y.npy\n"
    "  nufft status [--json] [--watch]   say where calls would run, and how that engine is doing\n"
    "  nufft cancel CLIENT       fail the jobs of a client that status lists, and free its points\n"
    "  nufft demo [--count M]    transform M random points (1e7) and check the result\n"
    "  nufft keygen FILE         write a new pair of keys for TCP, and print the public one\n"
    "\n"
    "Non-uniform FFTs in 1, 2 or 3 dimensions, from and to NumPy's .npy files:\n"
    "  type1   f[k] = sum_j c[j] exp(+i k.x[j])      points to modes\n"
    "  type2   c[j] = sum_k f[k] exp(-i k.x[j])      modes to points\n"
    "  type3   f[k] = sum_j c[j] exp(+i s[k].x[j])   points to targets\n"
    "  solve   the f whose type2 best fits c, by conjugate gradients\n"
    "\n"
    "POINTS, in radians, and TARGETS:\n"
    "  -p, --points FILE         shape (..., dim); in one dimension also (M,)\n"
    "  -x FILE [-y FILE [-z FILE]]   or one file for each axis, all of one shape\n"
    "      --targets FILE        like --points\n"
    "  -s FILE [-t FILE [-u FILE]]   like -x, -y and -z\n"
    "\n"
    "Axes: coordinate 0 (-x) goes with the first axis of the modes, coordinate 1 (-y) with the\n"
    "second and coordinate 2 (-z) with the third, as in f[kx, ky, kz]. On an axis of N modes,\n"
    "index i holds k = i - N//2. c has the shape of the points, and type 3's f that of the\n"
    "targets. Any axes before those in the input are a stack of transforms, and the output keeps\n"
    "them.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE         replaced only once the result is complete\n"
    "  -m, --modes N[,N[,N]]     the output's shape, if it is modes\n"
    "      --adjoint             the conjugate transpose of type1, type2 or type3\n"
    "      --scale FACTOR        multiplies the points: a number, or such as 2pi or pi/128\n"
    "      --sign +|-            of the exponent; the defaults are shown above\n"
    "      --tol NUMBER          relative error (1e-6); at least 1e-13, or 1e-6 in single\n"
    "      --precision double|single   single rounds the points to float32 and writes\n"
    "                            complex64 (double)\n"
    "      --order centered|fft  fft: modes in the order of numpy.fft.fftfreq (centered)\n"
    "      --server ENDPOINT     ipc://PATH, tcp://HOST:PORT or embedded, for any command\n"
    "                            (NUFFT_SERVER, else a local daemon, else embedded)\n"
    "  -h, --help, --version\n"
    "\n"
    "Options of solve, which minimises sum w |type2(f) - c|^2 + tikhonov |f|^2:\n"
    "      --weights FILE        w, with the shape of the points (ones)\n"
    "      --density             for w, compensate for the density of the points\n"
    "      --maps FILE           shape (coils, modes...); c has coils before the points' axes\n"
    "      --tikhonov NUMBER     (0)\n"
    "      --iterations N        the most to take (100)\n"
    "      --rtol NUMBER         the residual to stop at (10 times --tol)\n"
    "\n"
    "On regular grids, in the file's own precision; axes before those transformed are a batch:\n"
    "  fft, rfft   as numpy.fft.fftn and rfftn, over all the axes or the last --dim D\n"
    "      --components          the last axis is not transformed: it holds a field's components\n"
    "      --length N            of the last axis that rfft --inverse makes (even)\n"
    "  fwht        Walsh-Hadamard; this and the rest take the last axis, a power of two\n"
    "  butterfly   --matrix A,B,C,D for every stage, or a file of shape (stages, 2, 2)\n"
    "  zeta        sums over subsets, or with --superset over supersets, modulo 2^32\n"
    "  ntt         [--modulus PRIME] [--root W] [--bit-reversed]\n"
    "      --inverse             undoes any of them\n"
    "\n"
    "Example: a radial scan whose trajectory runs from -128 to 128, to a 256 x 256 image.\n"
    "  nufft type1 --points trajectory.npy --scale pi/128 --modes 256,256 data.npy -o image.npy\n";

static const char *const command_names[] = {
    [CLI_HELP] = "help",     [CLI_TYPE1] = "type1", [CLI_TYPE2] = "type2",
    [CLI_TYPE3] = "type3",   [CLI_SOLVE] = "solve", [CLI_FFT] = "fft",
    [CLI_RFFT] = "rfft",     [CLI_FWHT] = "fwht",   [CLI_BUTTERFLY] = "butterfly",
    [CLI_ZETA] = "zeta",     [CLI_NTT] = "ntt",     [CLI_STATUS] = "status",
    [CLI_CANCEL] = "cancel", [CLI_DEMO] = "demo",   [CLI_KEYGEN] = "keygen"};

// Options with no letter.
enum {
  TARGETS = 128,
  SCALE,
  SIGN,
  TOL,
  PRECISION,
  ORDER,
  SERVER,
  JSON,
  WATCH,
  COUNT,
  VERSION,
  INVERSE,
  DIM,
  COMPONENTS,
  LENGTH,
  MATRIX,
  SUPERSET,
  MODULUS,
  ROOT,
  BIT_REVERSED,
  ADJOINT,
  WEIGHTS,
  DENSITY,
  MAPS,
  TIKHONOV,
  ITERATIONS,
  RTOL,
  KEY_END
};

static const struct option long_options[] = {{"points", required_argument, NULL, 'p'},
                                             {"output", required_argument, NULL, 'o'},
                                             {"modes", required_argument, NULL, 'm'},
                                             {"help", no_argument, NULL, 'h'},
                                             {"targets", required_argument, NULL, TARGETS},
                                             {"scale", required_argument, NULL, SCALE},
                                             {"sign", required_argument, NULL, SIGN},
                                             {"tol", required_argument, NULL, TOL},
                                             {"precision", required_argument, NULL, PRECISION},
                                             {"order", required_argument, NULL, ORDER},
                                             {"server", required_argument, NULL, SERVER},
                                             {"json", no_argument, NULL, JSON},
                                             {"count", required_argument, NULL, COUNT},
                                             {"version", no_argument, NULL, VERSION},
                                             {"inverse", no_argument, NULL, INVERSE},
                                             {"dim", required_argument, NULL, DIM},
                                             {"components", no_argument, NULL, COMPONENTS},
                                             {"length", required_argument, NULL, LENGTH},
                                             {"matrix", required_argument, NULL, MATRIX},
                                             {"superset", no_argument, NULL, SUPERSET},
                                             {"modulus", required_argument, NULL, MODULUS},
                                             {"root", required_argument, NULL, ROOT},
                                             {"bit-reversed", no_argument, NULL, BIT_REVERSED},
                                             {"watch", no_argument, NULL, WATCH},
                                             {"adjoint", no_argument, NULL, ADJOINT},
                                             {"weights", required_argument, NULL, WEIGHTS},
                                             {"density", no_argument, NULL, DENSITY},
                                             {"maps", required_argument, NULL, MAPS},
                                             {"tikhonov", required_argument, NULL, TIKHONOV},
                                             {"iterations", required_argument, NULL, ITERATIONS},
                                             {"rtol", required_argument, NULL, RTOL},
                                             {0}};

// The text of each option that was given, by its key.
typedef const char *given_options[KEY_END];

// Prints a mistake in the use of an option, which it names as the help does.
static bool refuse_option(int key, const char *complaint, const char *detail) {
  for (const struct option *row = long_options; row->name; row++)
    if (row->val == key) return console_fail("--%s %s%s", row->name, complaint, detail);
  return console_fail("-%c %s%s", key, complaint, detail);
}

static bool applies(int key, cli_command command) {
  switch (key) {
  case SERVER:
    return true;
  case JSON:
  case WATCH:
    return command == CLI_STATUS;
  case COUNT:
    return command == CLI_DEMO;
  case 'm':
    return command == CLI_TYPE1 || command == CLI_TYPE2 || command == CLI_SOLVE;
  case ADJOINT:
    return command >= CLI_TYPE1 && command <= CLI_TYPE3;
  case WEIGHTS:
  case DENSITY:
  case MAPS:
  case TIKHONOV:
  case ITERATIONS:
  case RTOL:
    return command == CLI_SOLVE;
  case TARGETS:
  case 's':
  case 't':
  case 'u':
    return command == CLI_TYPE3;
  case 'o':
    return command >= CLI_TYPE1 && command <= CLI_NTT;
  case PRECISION:
    return command >= CLI_TYPE1 && command <= CLI_BUTTERFLY;
  case INVERSE:
    return command >= CLI_FFT && command <= CLI_NTT;
  case DIM:
  case COMPONENTS:
    return command == CLI_FFT || command == CLI_RFFT;
  case LENGTH:
    return command == CLI_RFFT;
  case MATRIX:
    return command == CLI_BUTTERFLY;
  case SUPERSET:
    return command == CLI_ZETA;
  case MODULUS:
  case ROOT:
  case BIT_REVERSED:
    return command == CLI_NTT;
  default:
    return command >= CLI_TYPE1 && command <= CLI_SOLVE;
  }
}

static bool parse_number(const char *text, double *number) {
  char *end;
  *number = strtod(text, &end);
  return end != text && !*end && isfinite(*number);
}

static const char *parse_magnitude(const char *text, double *number) {
  return parse_number(text, number) && *number >= 0 ? NULL : "a number from 0 up";
}

// [NUMBER][[*]pi][/NUMBER]
static bool parse_scale(const char *text, double *scale) {
  char *end;
  double factor = strtod(text, &end), divisor = 1;
  const char *rest = end;
  if (rest == text) {
    factor = *rest == '-' ? -1 : 1;
    if (*rest == '-') rest++;
    if (strncmp(rest, "pi", 2) != 0) return false;
  }
  if (!strncmp(rest, "*pi", 3)) rest++;
  if (!strncmp(rest, "pi", 2)) {
    factor *= M_PI;
    rest += 2;
  }
  if (*rest && (*rest != '/' || !parse_number(rest + 1, &divisor))) return false;
  *scale = factor / divisor;
  return isfinite(*scale);
}

static bool parse_modes(const char *text, cli_options *options) {
  while (options->mode_count < 3 && isdigit((unsigned char)*text)) {
    char *end;
    int64_t size = strtoll(text, &end, 10);
    if (size > NUFFT_MAX_AXIS_MODES) return false;
    options->modes[options->mode_count++] = size;
    if (!*end) return true;
    if (*end != ',' && *end != 'x') return false;
    text = end + 1;
  }
  return false;
}

static bool parse_either(const char *text, const char *no, const char *yes, bool *choice) {
  *choice = !strcmp(text, yes);
  return *choice || !strcmp(text, no);
}

static bool parse_whole(const char *text, uint64_t highest, uint64_t *number) {
  char *end;
  errno = 0;
  *number = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
  return isdigit((unsigned char)*text) && !*end && !errno && *number >= 1 && *number <= highest;
}

// Text with a comma is four numbers, unless it names a .npy file.
static bool parse_matrix(const char *text, grid_options *options) {
  if (!strchr(text, ',') || strstr(text, ".npy")) {
    options->matrices_path = text;
    return true;
  }
  for (int i = 0; i < 4; i++) {
    char *end;
    options->matrix[i] = strtod(text, &end);
    if (end == text || *end != (i < 3 ? ',' : '\0')) return false;
    text = end + 1;
  }
  return true;
}

// Returns NULL, or what the value should have been.
static const char *parse_value(int key, const char *text, cli_options *options) {
  grid_options *grid = &options->grid;
  double number;
  switch (key) {
  case 'm':
    return parse_modes(text, options) ? NULL : "1 to 3 sizes up to 2^30, such as 256,256";
  case SCALE:
    return parse_scale(text, &options->scale) ? NULL : "a number, or such as 2pi or pi/128";
  case TOL:
    return parse_magnitude(text, &options->tol);
  case TIKHONOV:
    return parse_magnitude(text, &options->solve.tikhonov);
  case RTOL:
    return parse_magnitude(text, &options->solve.rtol);
  case ITERATIONS:
    return parse_whole(text, SOLVER_MAX_ITERATIONS, &options->solve.iterations)
               ? NULL
               : "a whole number from 1 to 10000";
  case PRECISION:
    return parse_either(text, "double", "single", &options->single) ? NULL : "double or single";
  case ORDER:
    return parse_either(text, "centered", "fft", &options->fft_order) ? NULL : "centered or fft";
  case SIGN:
    options->sign = *text == '-' ? -1 : 1;
    if (!strcmp(text, "+") || !strcmp(text, "-")) return NULL;
    return parse_number(text, &number) && fabs(number) == 1 ? NULL : "+ or -";
  case COUNT:
    if (!parse_number(text, &number) || number < 1 || number > (double)NUFFT_MAX_POINTS ||
        number != floor(number))
      return "a whole number from 1 to 2^31 - 1";
    options->demo_points = (int64_t)number;
    return NULL;
  case DIM:
    return parse_whole(text, 3, &grid->dim) ? NULL : "1, 2 or 3";
  case LENGTH:
    return parse_whole(text, 1 << 30, &grid->length) ? NULL : "a whole number from 1 to 2^30";
  case MODULUS:
  case ROOT:
    return parse_whole(text, UINT64_MAX, key == ROOT ? &grid->root : &grid->modulus)
               ? NULL
               : "a whole number from 1 to 2^64 - 1";
  case MATRIX:
    return parse_matrix(text, grid) ? NULL : "four numbers, such as 1,1,1,-1, or a .npy file";
  default:
    return NULL;
  }
}

static bool find_paths(given_options given, int key, const char *letters, coordinate_paths *paths) {
  paths->combined = given[key];
  for (int axis = 0; axis < 3; axis++) {
    paths->axes[axis] = given[(int)letters[axis]];
    if (!paths->axes[axis]) continue;
    if (paths->combined)
      return refuse_option(key, "cannot be used together with a file for each axis", "");
    if (axis && !paths->axes[axis - 1])
      return console_fail("-%c needs -%c", letters[axis], letters[axis - 1]);
  }
  return paths->combined || paths->axes[0] ||
         refuse_option(key, "is needed, or a file for each axis", "");
}

static bool find_files(given_options given, cli_options *options) {
  options->output = given['o'];
  if (options->command <= CLI_SOLVE && !find_paths(given, 'p', "xyz", &options->points))
    return false;
  if (options->command == CLI_TYPE3 && !find_paths(given, TARGETS, "stu", &options->targets))
    return false;
  bool makes_modes = options->type == (options->adjoint ? 2 : 1);
  if (makes_modes && !given['m']) return refuse_option('m', "is needed", "");
  if (!makes_modes && given['m'])
    return refuse_option('m', "does not apply to ",
                         options->adjoint ? "type1 --adjoint" : "type2 without --adjoint");
  if (given[WEIGHTS] && given[DENSITY])
    return refuse_option(WEIGHTS, "cannot be used together with --density", "");
  if (options->command == CLI_BUTTERFLY && !given[MATRIX])
    return refuse_option(MATRIX, "is needed", "");
  if (given[LENGTH] && !given[INVERSE]) return refuse_option(LENGTH, "needs --inverse", "");
  if (!options->input) return console_fail("the file to transform is missing");
  return (options->output && *options->output) || refuse_option('o', "is needed", "");
}

static bool find_command(const char *name, cli_command *command) {
  static const char choices[] = "type1, type2, type3, solve, fft, rfft, fwht, butterfly, zeta, "
                                "ntt, status, cancel, demo or keygen";
  if (!name) return console_fail("a command is needed: %s", choices);
  for (*command = CLI_HELP; *command < CLI_VERSION; ++*command)
    if (!strcmp(name, command_names[*command])) return true;
  return console_fail("the command is '%s', but must be %s", name, choices);
}

static bool collect(int argc, char **argv, given_options given) {
  for (int key; (key = getopt_long(argc, argv, ":p:o:m:x:y:z:s:t:u:h", long_options, NULL)) > 0;) {
    if (key == ':') return refuse_option(optopt, "needs a value", "");
    if (key == '?' && optopt) return refuse_option(optopt, "is not understood", "");
    if (key == '?') return console_fail("%s is not understood", argv[optind - 1]);
    if (given[key]) return refuse_option(key, "is given twice", "");
    given[key] = optarg ? optarg : "";
  }
  return true;
}

static bool parse_client(const char *text, int64_t *client) {
  char *end = NULL;
  if (text) *client = strtoll(text, &end, 10);
  return (text && !*end && *client > 0) ||
         console_fail("cancel needs a client's number, as nufft status lists them");
}

// The library would refuse it too, but as opts.server, and only after the files were read.
static bool check_server(const char *server) {
  error_record error;
  return !server || !*server || !strcmp(server, "embedded") ||
         !endpoint_check(server, "--server", &error) || console_fail("%s", error.message);
}

bool options_parse(int argc, char **argv, cli_options *options) {
  *options = (cli_options){.demo_points = 10000000, .scale = 1, .tol = 1e-6};
  given_options given = {0};
  if (!collect(argc, argv, given)) return false;
  if (given['h'] || given[VERSION]) {
    options->command = given['h'] ? CLI_HELP : CLI_VERSION;
    return true;
  }
  char **word = argv + optind;
  if (!find_command(*word++, &options->command)) return false;
  if (options->command == CLI_HELP) return true;
  bool transforms = applies('o', options->command);
  bool makes_keys = options->command == CLI_KEYGEN;
  if (makes_keys && !*word) return console_fail("the file for the keys is missing");
  if ((transforms || makes_keys) && *word) options->input = *word++;
  if (options->command == CLI_CANCEL && !parse_client(*word++, &options->client)) return false;
  if (*word) return console_fail("'%s' is one argument too many", *word);

  options->type = options->command == CLI_SOLVE ? 2 : (int)options->command;
  options->adjoint = options->command == CLI_SOLVE || given[ADJOINT];
  options->sign = options->type == 2 ? -1 : 1;
  options->solve = (solve_options){
      .weights_path = given[WEIGHTS], .maps_path = given[MAPS], .density = given[DENSITY]};
  options->server = given[SERVER];
  if (!check_server(options->server)) return false;
  options->json = given[JSON];
  options->watch = given[WATCH];
  options->precision_given = given[PRECISION];
  options->grid = (grid_options){.inverse = given[INVERSE],
                                 .components = given[COMPONENTS],
                                 .superset = given[SUPERSET],
                                 .bit_reversed = given[BIT_REVERSED]};
  for (int key = 0; key < KEY_END; key++) {
    if (!given[key]) continue;
    if (!applies(key, options->command))
      return refuse_option(key, "does not apply to ", command_names[options->command]);
    const char *expected = parse_value(key, given[key], options);
    if (expected) return refuse_option(key, "must be ", expected);
  }
  return !transforms || find_files(given, options);
}
