#include "server/monitoring/user_log.h"

#include "core/base/clock.h"
#include "core/base/error.h"
#include "server/monitoring/user_names.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A line waits this long for a name, and then goes out with the uid alone.
enum { NAME_SECONDS = 2, MAX_WAITING = 64 };

// Each identity has this many refusals logged in a period. Those that find no counter share one.
enum { REFUSALS_PER_PERIOD = 10, PERIOD_SECONDS = 10, COUNTERS = 16 };

typedef struct line {
  int priority;
  identity who, other;
  double deadline;
  char sentence[ERROR_MESSAGE_BYTES + 64];
} line;

typedef struct counter {
  identity who;
  long long refusals; // 0 if it is free
  double end;         // of its period
} counter;

static line waiting[MAX_WAITING]; // oldest first
static int waiting_count;
static counter counters[COUNTERS];

// False while a name is still being looked up.
static bool find_label(const identity *who, identity_label *label) {
  char name[USER_NAME_BYTES] = "";
  bool known = !who->is_uid || user_name_find((uid_t)strtoul(who->text, NULL, 10), name);
  if (*name)
    snprintf(label->text, sizeof label->text, "%s (uid %s)", name, who->text);
  else
    snprintf(label->text, sizeof label->text, "%s%s", who->is_uid ? "uid " : "", who->text);
  return known;
}

identity_label identity_format(const identity *who) {
  identity_label label;
  find_label(who, &label);
  return label;
}

// False if it must wait.
static bool write_line(const line *line, bool now) {
  identity_label who, other;
  bool named = find_label(&line->who, &who);
  named &= find_label(&line->other, &other);
  if (!named && !now && clock_seconds() < line->deadline) return false;
  log_line(line->priority, "%s: %s%s", who.text, line->sentence, other.text);
  return true;
}

static void write_waiting(bool all) {
  int kept = 0;
  for (int i = 0; i < waiting_count; i++)
    if (!write_line(&waiting[i], all)) waiting[kept++] = waiting[i];
  waiting_count = kept;
}

void user_log(int priority, const identity *who, const char *sentence, const identity *other) {
  line *added = &waiting[waiting_count++];
  *added = (line){priority, *who, other ? *other : (identity){0},
                  .deadline = clock_seconds() + NAME_SECONDS};
  snprintf(added->sentence, sizeof added->sentence, "%s", sentence);
  write_waiting(waiting_count == MAX_WAITING);
}

static counter *find_counter(const identity *who) {
  static const identity others = {.text = "other clients"};
  counter *shared = &counters[COUNTERS - 1], *found = shared;
  for (counter *at = counters; at < shared; at++) {
    if (at->refusals == 0)
      found = at;
    else if (at->who.is_uid == who->is_uid && strcmp(at->who.text, who->text) == 0)
      return at;
  }
  if (found->refusals == 0)
    *found = (counter){found == shared ? others : *who, .end = clock_seconds() + PERIOD_SECONDS};
  return found;
}

void user_log_refusal(const identity *who, const char *format, ...) {
  if (++find_counter(who)->refusals > REFUSALS_PER_PERIOD) return;
  char sentence[sizeof waiting->sentence];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(sentence, sizeof sentence, format, arguments);
  va_end(arguments);
  user_log(LOG_WARNING, who, sentence, NULL);
}

void user_log_flush(bool all) {
  double now = clock_seconds();
  for (counter *at = counters; at < counters + COUNTERS; at++) {
    if (!all && now < at->end) continue;
    if (at->refusals > REFUSALS_PER_PERIOD) {
      char sentence[80];
      snprintf(sentence, sizeof sentence, "further refusals that were not logged: %lld",
               at->refusals - REFUSALS_PER_PERIOD);
      user_log(LOG_WARNING, &at->who, sentence, NULL);
    }
    at->refusals = 0;
  }
  write_waiting(all);
}
