#include "core/engine/operator.h"

#define ROW(NAME, name) &name##_operator_row,
static const operator_row *const rows[] = {JOB_OPERATORS(ROW)};

const operator_row *operator_of(const job *job) { return rows[job->op->id]; }
