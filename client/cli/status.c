// `nufft status`, for people and as JSON.
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "core/job/error.h"

#include <inttypes.h>
#include <stdio.h>

bool command_fetch_status(const nufft_opts *opts, nufft_status *status) {
  *status = (nufft_status){.size = sizeof *status};
  if (!console_check(nufft_get_status(opts, status))) return false;
  char *texts[] = {status->server, status->version, status->device, status->description};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) console_make_printable(texts[i]);
  return true;
}

static void print_json_text(const char *key, const char *text) {
  printf("  \"%s\": \"", key);
  for (; *text; text++) printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
  printf("\",\n");
}

static void print_json(const nufft_status *status) {
#define TEXT(field) print_json_text(#field, status->field)
#define COUNT(field) printf("  \"" #field "\": %" PRId64 ",\n", status->field)
  printf("{\n");
  TEXT(server);
  TEXT(chosen_by);
  TEXT(version);
  TEXT(device);
  TEXT(description);
  COUNT(memory_bytes);
  COUNT(memory_peak);
  COUNT(memory_limit);
  COUNT(cache_plans);
  COUNT(cache_bytes);
  COUNT(cache_limit);
  COUNT(cache_hits);
  COUNT(cache_misses);
  COUNT(cache_evictions);
  COUNT(clients);
  COUNT(handles);
  COUNT(jobs_active);
  COUNT(jobs_done);
  COUNT(jobs_failed);
  printf("  \"uptime_seconds\": %.3f\n}\n", status->uptime_seconds);
#undef TEXT
#undef COUNT
}

static job_bytes_text bytes(int64_t count) { return job_format_bytes((double)count); }

static void print_table(const nufft_status *status) {
  printf("server   %s (chosen by %s)\n", status->server, status->chosen_by);
  printf("version  %s\n", status->version);
  printf("device   %s (%s)\n", status->device, status->description);
  // An embedded engine lives only as long as this command, so its counters say nothing.
  if (!strcmp(status->server, "embedded")) {
    printf("memory   up to %s\n", bytes(status->memory_limit).text);
    return;
  }
  printf("memory   %s of %s; peak %s\n", bytes(status->memory_bytes).text,
         bytes(status->memory_limit).text, bytes(status->memory_peak).text);
  printf("plans    %" PRId64 " cached, in %s of %s; hits %" PRId64 ", misses %" PRId64
         ", evictions %" PRId64 "\n",
         status->cache_plans, bytes(status->cache_bytes).text, bytes(status->cache_limit).text,
         status->cache_hits, status->cache_misses, status->cache_evictions);
  printf("clients  %" PRId64 "; point sets %" PRId64 "\n", status->clients, status->handles);
  printf("jobs     %" PRId64 " active, %" PRId64 " done, %" PRId64 " failed\n", status->jobs_active,
         status->jobs_done, status->jobs_failed);
  printf("uptime   %.0f s\n", status->uptime_seconds);
}

bool command_status(const cli_options *options, const nufft_opts *opts) {
  nufft_status status;
  if (!command_fetch_status(opts, &status)) return false;
  if (options->json)
    print_json(&status);
  else
    print_table(&status);
  return true;
}
