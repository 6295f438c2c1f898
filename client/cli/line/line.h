// The command line, parsed and checked against tables of commands and options. Its strings point
// into argv. A function that returns false has printed the mistake. For the main thread only.
#ifndef NUFFT_CLI_LINE_LINE_H
#define NUFFT_CLI_LINE_LINE_H

#include <nufft.h>
#include <stdbool.h>

enum { CLI_SUCCEEDED, CLI_FAILED, CLI_MISUSED, CLI_NOT_CONVERGED }; // the exit statuses
enum { LINE_MAX_OPTIONS = 96 };

#define LINE_PI 3.141592653589793238462643383279502884L

typedef struct command_line command_line;
struct cli_job;

typedef struct option_row option_row;

// Returns NULL, or what the text should have been.
typedef const char *value_reader(const option_row *row, const char *text, nufft_parameter *value);

value_reader read_magnitude, read_sign, read_scale;
value_reader read_time;   // as a real number of seconds
value_reader read_modes;  // reversed, into the library's order
value_reader read_whole;  // from 1 up, to any bound that the row shows as "1..3"
value_reader read_either; // 0 or 1, for the choices that the row shows as "A|B"

// --scale is one factor or one for each axis, with commas between: [NUMBER][[*]pi][/NUMBER][/N],
// where N stands for the axis's modes. Anything else gives NaN. NULL counts as none.
int count_scales(const char *text);
long double parse_scale(const char *text, int axis, int64_t modes);

struct option_row {
  const char *name;
  char letter;       // of its short form, or 0
  const char *value; // as the help shows it; NULL for a flag
  // The job's parameter that takes the value, "@ARRAY" for a file, or "PARAMETER=VALUE" for a flag.
  const char *sets;
  const char *help;             // NULL if another row's covers it
  value_reader *read;           // without one, the library reads the text
  const char *needs, *excludes; // other options, with their dashes
};

typedef struct command_row {
  const char *name, *help;
  const char *options; // the names of those that it takes, with spaces between
  const char *operand; // what its one other argument is; NULL if there is none
  // A transform: the operator, its parameters as in `nufft run`, and the operand's array.
  const char *operator_name, *parameters, *input;
  bool (*prepare)(struct cli_job *job); // adds what the rows cannot say; may be NULL
  bool (*call)(struct cli_job *job);    // in place of cli_job_call; may be NULL
  // Any other command. `opts` has the server and the progress callback.
  bool (*tool)(const command_line *line, nufft_opts *opts);
  bool (*check)(const command_line *line); // finds other mistakes, before any file is opened
} command_row;

struct command_line {
  const command_row *command; // NULL for the help or the version
  const option_row *options;
  const char *texts[LINE_MAX_OPTIONS]; // by row; NULL unless given
  nufft_parameter values[LINE_MAX_OPTIONS];
  const char *operand, *outputs[NUFFT_MAX_ARRAYS + 1];
  char **settings; // of `nufft run`, ending with NULL; else NULL
};

// Each table ends with a row that has no name.
bool line_parse(int argc, char **argv, const command_row *commands, const option_row *options,
                command_line *line);

// What was given for the option of this name: NULL or `otherwise` if nothing, and "" for a flag.
const char *line_text(const command_line *line, const char *name);
nufft_parameter line_value(const command_line *line, const char *name, nufft_parameter otherwise);

// Refuses a line that lacks the option.
bool line_require(const command_line *line, const char *name);

#endif
