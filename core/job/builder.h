// Room for a nufft_job with its lists, for the typed calls, whose arrays are bare pointers. A
// builder must not be moved once it has started.
#ifndef NUFFT_CORE_JOB_BUILDER_H
#define NUFFT_CORE_JOB_BUILDER_H

#include "core/job/job.h"

typedef struct job_builder {
  nufft_job job;
  nufft_parameter parameters[JOB_MAX_PARAMETERS];
  nufft_array arrays[JOB_MAX_ARRAYS];
} job_builder;

static inline void builder_start(job_builder *builder, const char *name, nufft_verb verb) {
  builder->job = (nufft_job){.size = sizeof builder->job,
                             .name = name,
                             .verb = (int)verb,
                             .parameters = builder->parameters,
                             .arrays = builder->arrays};
}

static inline void builder_add(job_builder *builder, nufft_parameter parameter) {
  builder->parameters[builder->job.parameter_count++] = parameter;
}

static inline nufft_array *builder_add_data(job_builder *builder, const char *name,
                                            const void *data) {
  nufft_array *array = &builder->arrays[builder->job.array_count++];
  *array = (nufft_array){.name = name, .data = (void *)data, .rank = NUFFT_IMPLIED};
  return array;
}

#endif
