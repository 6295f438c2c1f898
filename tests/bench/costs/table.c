#include "tests/bench/costs/table.h"

#include <stdio.h>

cost_table trial_table;

const cuda_costs *cuda_costs_of(const cuda_device *device) {
  (void)device;
  return &trial_table.costs;
}

typedef struct field {
  const char *designator;
  size_t offset, bytes;
} field;

#define FIELD(name)                                                                                \
  { #name, offsetof(cuda_costs, name), sizeof trial_table.costs.name }
#define TILE_FIELDS(dim)                                                                           \
  FIELD(tile_clocks[dim][DOUBLE][SPREADING]), FIELD(tile_clocks[dim][DOUBLE][INTERPOLATING]),      \
      FIELD(tile_clocks[dim][SINGLE][SPREADING]), FIELD(tile_clocks[dim][SINGLE][INTERPOLATING])

static const field fields[] = {
    FIELD(launch_seconds),
    TILE_FIELDS(IN_1D),
    TILE_FIELDS(IN_2D),
    TILE_FIELDS(IN_3D),
    FIELD(pointwise_2d_clocks[DOUBLE]),
    FIELD(pointwise_2d_clocks[SINGLE]),
    FIELD(pointwise_3d_clocks[DOUBLE]),
    FIELD(pointwise_3d_clocks[SINGLE]),
    FIELD(real_tile_share),
    FIELD(real_pointwise_share),
    FIELD(cut_group_points),
    FIELD(pointwise_fp64_share),
    FIELD(wide_sum_factor),
    FIELD(uncached_value_bytes),
    FIELD(cached_value_passes),
    FIELD(scatter_passes),
    FIELD(grid_read_passes),
    FIELD(fft_clocks),
    FIELD(fft_passes),
    FIELD(fft_long_line_passes),
    FIELD(cufft_length_bits),
    FIELD(cufft_clocks),
    FIELD(cufft_grid_passes),
    FIELD(deconvolution_grid_passes),
    FIELD(deconvolution_mode_passes),
    FIELD(ragged_cell_clocks),
    FIELD(ragged_grid_passes),
    FIELD(ragged_carried_passes),
    FIELD(segment_point_clocks),
    FIELD(segment_search_clocks),
    FIELD(segment_serial_clocks),
    FIELD(sort_launches),
    FIELD(sort_point_bytes),
    FIELD(term_clocks),
    FIELD(term_axis_clocks),
};

bool table_print(const cost_table *table) {
  size_t printed = 0;
  puts("static const cuda_costs costs = {");
  for (const field *own = fields; own < fields + sizeof fields / sizeof *fields; own++) {
    size_t first = own->offset / sizeof(double), count = own->bytes / sizeof(double);
    printf("    .%s = %s", own->designator, count > 1 ? "{" : "");
    for (size_t i = 0; i < count; i++) printf("%s%.3g", i ? ", " : "", table->constants[first + i]);
    puts(count > 1 ? "}," : ",");
    printed += count;
  }
  puts("};");
  return printed == TABLE_CONSTANTS;
}
