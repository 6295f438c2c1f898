// The table of costs that the model uses in this program, as a list of numbers to change.
#ifndef NUFFT_BENCH_COSTS_TABLE_H
#define NUFFT_BENCH_COSTS_TABLE_H

#include "core/cuda/nufft/cost_table.h"

enum { TABLE_CONSTANTS = sizeof(cuda_costs) / sizeof(double) };

typedef union cost_table {
  cuda_costs costs;
  double constants[TABLE_CONSTANTS];
} cost_table;

// What cuda_costs_of gives.
extern cost_table trial_table;

// The engine's own cuda_costs_of, which the build renames.
const cuda_costs *present_costs_of(const cuda_device *device);

// As C, for core/cuda/nufft/cost_table.c. False if this file's list lacks a field.
bool table_print(const cost_table *table);

#endif
