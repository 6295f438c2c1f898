// `nufft usage`: adds up the usage lines of the daemon's log, from the journal or from a file.
#include "proto/usage.h"

#include "client/cli/io/console.h"
#include "client/cli/tools/tools.h"
#include "core/base/error.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// One record for each user, whose amounts are their sums.
typedef struct ledger {
  int64_t since;
  size_t count;
  usage_record *users;
} ledger;

// A local user is their uid, since a record lacks the name if the name service was slow.
static bool is_same_user(const usage_record *a, const usage_record *b) {
  return a->uid == b->uid && (a->uid != USAGE_REMOTE || strcmp(a->user, b->user) == 0);
}

static bool add_amounts(usage_amounts *sum, const usage_amounts *more) {
  sum->device_seconds += more->device_seconds;
  return !__builtin_add_overflow(sum->jobs, more->jobs, &sum->jobs) &&
         !__builtin_add_overflow(sum->bytes_in, more->bytes_in, &sum->bytes_in) &&
         !__builtin_add_overflow(sum->bytes_out, more->bytes_out, &sum->bytes_out);
}

static bool add_record(ledger *ledger, const usage_record *record) {
  for (size_t i = 0; i < ledger->count; i++) {
    usage_record *sum = &ledger->users[i];
    if (!is_same_user(sum, record)) continue;
    if (*record->user) memcpy(sum->user, record->user, sizeof sum->user);
    return add_amounts(&sum->amounts, &record->amounts) ||
           console_fail("the log's figures for %s add up to more than 2^63", sum->user);
  }
  usage_record *longer = realloc(ledger->users, (ledger->count + 1) * sizeof *longer);
  if (!longer) return console_fail("there is no memory for the list of users");
  ledger->users = longer;
  longer[ledger->count++] = *record;
  return true;
}

static bool read_log(ledger *ledger, FILE *log, const char *name) {
  char *line = NULL;
  size_t capacity = 0;
  bool sound = true;
  for (usage_record record; sound && getline(&line, &capacity, log) >= 0;) {
    if (!usage_parse(line, &record) || record.time < ledger->since) continue;
    console_make_printable(record.user);
    sound = add_record(ledger, &record);
  }
  if (sound && ferror(log)) sound = console_fail("cannot read %s: %s", name, strerror(errno));
  free(line);
  return sound;
}

static bool read_file(ledger *ledger, const char *path) {
  if (strcmp(path, "-") == 0) return read_log(ledger, stdin, "standard input");
  FILE *log = fopen(path, "r");
  if (!log) return console_fail("cannot open %s: %s", path, strerror(errno));
  bool sound = read_log(ledger, log, path);
  fclose(log);
  return sound;
}

// Anyone can log under the name nufftd, but journald itself says which unit a line came from.
static bool read_journal(ledger *ledger) {
  char command[160];
  snprintf(command, sizeof command,
           "journalctl --no-pager --output=cat --unit='nufftd@*' --user-unit=nufftd.service "
           "--since=@%" PRId64,
           ledger->since);
  // NOLINTNEXTLINE(cert-env33-c): the command is fixed text and a number
  FILE *journal = popen(command, "r");
  if (!journal) return console_fail("cannot run journalctl: %s", strerror(errno));
  bool sound = read_log(ledger, journal, "the journal");
  return (pclose(journal) == 0 && sound) ||
         (sound && console_fail("journalctl failed; for a daemon that systemd does not run, give "
                                "the file of its standard error with --log"));
}

// The heaviest first.
static int compare_users(const void *left, const void *right) {
  const usage_record *a = left, *b = right;
  double first = a->amounts.device_seconds, second = b->amounts.device_seconds;
  return first != second ? (first < second) - (first > second) : strcmp(a->user, b->user);
}

static void print_json(const ledger *ledger) {
  printf("{\n  \"since\": %" PRId64 ",\n  \"users\": [", ledger->since);
  for (size_t i = 0; i < ledger->count; i++) {
    const usage_record *sum = &ledger->users[i];
    printf("%s\n    {", i ? "," : "");
    print_json_text("user", sum->user, ", ");
    printf("\"uid\": %" PRId64 ", \"jobs\": %" PRId64 ", \"device_seconds\": %.6f, "
           "\"bytes_in\": %" PRId64 ", \"bytes_out\": %" PRId64 "}",
           sum->uid, sum->amounts.jobs, sum->amounts.device_seconds, sum->amounts.bytes_in,
           sum->amounts.bytes_out);
  }
  printf("]\n}\n");
}

static void print_table(const ledger *ledger) {
  printf("%-16s %10s %12s %15s %11s %11s\n", "USER", "UID", "JOBS", "DEVICE SECONDS", "IN", "OUT");
  for (size_t i = 0; i < ledger->count; i++) {
    const usage_record *sum = &ledger->users[i];
    char uid[24] = "remote";
    if (sum->uid != USAGE_REMOTE) snprintf(uid, sizeof uid, "%" PRId64, sum->uid);
    printf("%-16s %10s %12" PRId64 " %15.3f %11s %11s\n", *sum->user ? sum->user : "-", uid,
           sum->amounts.jobs, sum->amounts.device_seconds,
           format_bytes((double)sum->amounts.bytes_in).text,
           format_bytes((double)sum->amounts.bytes_out).text);
  }
}

bool usage_check(const command_line *line) {
  return !line_text(line, "server") ||
         console_fail("--server does not apply to usage, which reads the log on the daemon's host");
}

bool command_usage(const command_line *line, nufft_opts *opts) {
  (void)opts;
  double span = line_value(line, "since", nufft_real(NULL, INFINITY)).value.real;
  ledger ledger = {.since = (int64_t)fmax(0, (double)time(NULL) - span)};
  const char *path = line_text(line, "log");
  bool sound = path ? read_file(&ledger, path) : read_journal(&ledger);
  if (ledger.count > 0)
    qsort(ledger.users, ledger.count, sizeof *ledger.users, compare_users);
  else if (sound)
    console_say("%s records no usage in that time; a daemon logs it once a minute%s",
                path ? path : "the journal",
                path ? "" : ", and only root and the groups adm and systemd-journal see nufftd@'s");
  if (sound) (line_text(line, "json") ? print_json : print_table)(&ledger);
  free(ledger.users);
  return sound;
}
