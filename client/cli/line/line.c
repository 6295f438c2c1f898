#include "client/cli/line/line.h"

#include "client/cli/io/console.h"
#include "proto/endpoint.h"

#include <getopt.h>
#include <stdio.h>

enum { FIRST_KEY = 256 }; // getopt's code for the first row's long form

static int find_option(const command_line *line, const char *name) {
  int index = 0;
  while (line->options[index].name && strcmp(line->options[index].name, name) != 0) index++;
  return index;
}

const char *line_text(const command_line *line, const char *name) {
  return line->texts[find_option(line, name)];
}

nufft_parameter line_value(const command_line *line, const char *name, nufft_parameter otherwise) {
  return line_text(line, name) ? line->values[find_option(line, name)] : otherwise;
}

static bool refuse(const char *option, const char *complaint, const char *detail) {
  return console_fail("%s%s %s%s", option[1] ? "--" : "-", option, complaint, detail);
}

bool line_require(const command_line *line, const char *name) {
  return line_text(line, name) || refuse(name, "is needed", "");
}

static bool collect(int argc, char **argv, command_line *line) {
  struct option names[LINE_MAX_OPTIONS] = {0};
  char letters[2 * LINE_MAX_OPTIONS] = ":", *end = letters + 1;
  int count = 0, long_count = 0, output_count = 0;
  for (const option_row *row = line->options; row->name; row++, count++) {
    if (row->name[1])
      names[long_count++] = (struct option){row->name, !!row->value, NULL, FIRST_KEY + count};
    if (row->letter) end += sprintf(end, row->value ? "%c:" : "%c", row->letter);
  }
  for (int key; (key = getopt_long(argc, argv, letters, names, NULL)) > 0;) {
    int code = key == ':' || key == '?' ? optopt : key, index = 0;
    if (!code) return console_fail("%s is not understood", argv[optind - 1]);
    while (index < count && code != FIRST_KEY + index && code != line->options[index].letter)
      index++;
    if (index == count) return console_fail("-%c is not understood", code);
    const option_row *row = &line->options[index];
    if (code != key) return refuse(row->name, row->value ? "needs a value" : "takes no value", "");
    if (row->letter == 'o' && !*optarg) return refuse(row->name, "needs a value", "");
    if (row->letter == 'o' && output_count < NUFFT_MAX_ARRAYS)
      line->outputs[output_count++] = optarg;
    else if (line->texts[index])
      return refuse(row->name, "is given twice", "");
    line->texts[index] = optarg ? optarg : "";
  }
  return true;
}

static bool read_options(command_line *line) {
  char taken[512], word[64];
  snprintf(taken, sizeof taken, " server %s %s ", line->command->tool ? "" : "output describe",
           line->command->options);
  for (int i = 0; line->options[i].name; i++) {
    const option_row *row = &line->options[i];
    if (!line->texts[i]) continue;
    snprintf(word, sizeof word, " %s ", row->name);
    if (!strstr(taken, word)) return refuse(row->name, "does not apply to ", line->command->name);
    if (row->needs && !line_text(line, row->needs + strspn(row->needs, "-")))
      return refuse(row->name, "needs ", row->needs);
    if (row->excludes && line_text(line, row->excludes + strspn(row->excludes, "-")))
      return refuse(row->name, "cannot be used together with ", row->excludes);
    line->values[i] = nufft_text(row->sets, line->texts[i]);
    const char *expected = row->read ? row->read(row, line->texts[i], &line->values[i]) : NULL;
    if (expected) return refuse(row->name, "must be ", expected);
  }
  // The library would refuse it too, but as opts.server, and only after the files were read.
  const char *server = line_text(line, "server");
  error_record error;
  return !server || !*server || !strcmp(server, "embedded") ||
         !endpoint_check(server, "--server", &error) || console_fail("%s", error.message);
}

bool line_parse(int argc, char **argv, const command_row *commands, const option_row *options,
                command_line *line) {
  *line = (command_line){.options = options};
  if (!collect(argc, argv, line)) return false;
  char **word = argv + optind;
  if (line_text(line, "help") || line_text(line, "version") || (*word && !strcmp(*word, "help")))
    return true;
  if (!*word) return console_fail("a command is needed");
  const command_row *command = commands;
  while (command->name && strcmp(command->name, *word) != 0) command++;
  if (!command->name) return console_fail("there is no command '%s'", *word);
  line->command = command;
  word++;
  if (command->operand && *word) line->operand = *word++;
  if (!command->tool && !command->operator_name) line->settings = word;
  if (*word && !line->settings) return console_fail("'%s' is one argument too many", *word);
  for (; *word; word++)
    if (!strchr(*word, '=')) return console_fail("'%s' is not NAME=VALUE or NAME=@FILE", *word);
  if (line->outputs[1] && !line->settings) return refuse("output", "is given twice", "");
  if (!read_options(line) || (command->check && !command->check(line))) return false;
  if (command->operand && !line->operand) return console_fail("%s is missing", command->operand);
  return command->tool || line_text(line, "describe") || line_require(line, "output");
}
