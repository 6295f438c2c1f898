#include "core/operator.h"

#include "core/nufft/transform.h"

static const operator_row rows[JOB_OPERATOR_COUNT] = {
    [JOB_OPERATOR_NUFFT] = {transform_bind, transform_unbind, transform_schedule, transform_step},
};

const operator_row *operator_of(const job *job) { return &rows[job->op->id]; }
