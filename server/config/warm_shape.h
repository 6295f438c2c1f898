// The value of the setting `warm`. Knows no operator, and has no state.
#ifndef NUFFT_SERVER_CONFIG_WARM_SHAPE_H
#define NUFFT_SERVER_CONFIG_WARM_SHAPE_H

#include "core/job/job.h"

enum { WARM_SHAPE_BYTES = 256 };

// Makes a checked one-shot from an operator's name, followed by NAME=VALUE for its parameters.
int warm_shape_parse(const char *shape, job *job, error_record *error);

#endif
