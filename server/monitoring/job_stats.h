// Counts of jobs, and the latencies of the last ones. Belongs to the socket thread.
#ifndef NUFFT_SERVER_MONITORING_JOB_STATS_H
#define NUFFT_SERVER_MONITORING_JOB_STATS_H

#include "proto/figures.h"

enum { JOB_STATS_LATENCIES = 1024 };

// It starts as zeros.
typedef struct job_stats {
  int64_t active, queued, done, failed;
  double latencies[JOB_STATS_LATENCIES]; // of the last jobs done
} job_stats;

void job_stats_count_done(job_stats *stats, double seconds);

// Sets the figures that are about jobs.
void job_stats_report(const job_stats *stats, proto_figures *figures);

#endif
