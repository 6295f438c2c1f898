// Every constant of the CPU back end's cost model (cost.c). The values are in cost_table.c, and are
// for one core. The planner needs only their ratios.
#ifndef NUFFT_CORE_CPU_NUFFT_COST_TABLE_H
#define NUFFT_CORE_CPU_NUFFT_COST_TABLE_H

typedef struct cpu_cost_table {
  // Spreading and interpolating.
  double in_order_value_ns; // reaching a point's value, in the caller's order
  double sorted_value_ns;   // the same, out of that order
  double horner_term_ns;    // one term of a vector of polynomials
  double spread_vector_ns;  // adding to one vector of cells
  double read_vector_ns;    // reading one, to interpolate
  double grid_byte_ns;      // for each byte of the grid
  double buffer_byte_ns;    // for each byte of the tiles' buffers

  // The FFT, for each cell in double precision.
  double fft_pass_ns;    // a pass's copies
  double fft_halving_ns; // each halving of its length
  double fft_matrix_ns;  // a long 1D grid's second pass and twiddle factors
  // Factors on those.
  double fft_single_factor;   // on all, in single precision
  double fft_threes_factor;   // on the halvings, where the length is a multiple of 9
  double fft_unfilled_factor; // on the halvings in single precision, where it is no multiple of 16

  // The small sets of a ragged batch.
  double ragged_cell_seconds;      // for each cell that a point reaches
  double ragged_grid_byte_seconds; // for each byte of the grids and their carries

  // Sorting.
  double sort_set_seconds;        // for each set of a ragged batch
  double sort_coordinate_seconds; // for each coordinate

  // For each of these. They decide only whether a step is worth threads.
  struct {
    double bounded_coordinate, chunked_point, cleared_byte, deconvolution_entry,
        half_spectrum_entry, searched_real;
  } task_seconds;
} cpu_cost_table;

extern const cpu_cost_table cpu_costs;

#endif
