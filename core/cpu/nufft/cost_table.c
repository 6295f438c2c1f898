// The values of cost_table.h, for an AMD EPYC core with AVX2.
#include "core/cpu/nufft/cost_table.h"

const cpu_cost_table cpu_costs = {
    .in_order_value_ns = 2.5,
    .sorted_value_ns = 6,
    .horner_term_ns = 0.17,
    .spread_vector_ns = 0.62,
    .read_vector_ns = 0.45,
    .grid_byte_ns = 0.05,
    .buffer_byte_ns = 0.11,
    .fft_pass_ns = 1.6,
    .fft_halving_ns = 0.38,
    .fft_matrix_ns = 5,
    .fft_single_factor = 0.65,
    .fft_threes_factor = 2,
    .fft_unfilled_factor = 1.5,
    .ragged_cell_seconds = 2e-9,
    .ragged_grid_byte_seconds = 0.05e-9,
    .sort_set_seconds = 2e-6,
    .sort_coordinate_seconds = 3e-9,
    .task_seconds.bounded_coordinate = 0.5e-9,
    .task_seconds.chunked_point = 3e-9,
    .task_seconds.cleared_byte = 5e-11,
    .task_seconds.deconvolution_entry = 4e-9,
    .task_seconds.half_spectrum_entry = 3e-9,
    .task_seconds.searched_real = 0.5e-9,
};
