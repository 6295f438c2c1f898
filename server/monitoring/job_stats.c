#include "server/monitoring/job_stats.h"

#include <stdlib.h>
#include <string.h>

void job_stats_count_done(job_stats *stats, double seconds) {
  stats->latencies[stats->done++ % JOB_STATS_LATENCIES] = seconds;
}

static int compare_reals(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

void job_stats_report(const job_stats *stats, proto_figures *figures) {
  figures->jobs_active = stats->active;
  figures->jobs_queued = stats->queued;
  figures->jobs_done = stats->done;
  figures->jobs_failed = stats->failed;
  double sorted[JOB_STATS_LATENCIES];
  size_t count = stats->done < JOB_STATS_LATENCIES ? stats->done : JOB_STATS_LATENCIES;
  if (count == 0) return;
  memcpy(sorted, stats->latencies, sizeof sorted);
  qsort(sorted, count, sizeof *sorted, compare_reals);
  figures->latency_median_seconds = sorted[count / 2];
  figures->latency_p99_seconds = sorted[count * 99 / 100];
}
