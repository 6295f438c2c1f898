#include "core/cpu/nufft/cost.h"

#include "core/cpu/nufft/pencils.h"
#include "core/cpu/nufft/spectrum.h"
#include "core/cpu/runtime/threads.h"

static const double FIRST_LEVEL_BYTES = 32 << 10;

// The share of an array that comes from memory.
static double uncached(double bytes) { return bytes / (bytes + cpu_costs.cached_bytes); }

// The share of a buffer that comes from the second-level cache.
static double spilled(double bytes) {
  return bytes > FIRST_LEVEL_BYTES ? 1 - FIRST_LEVEL_BYTES / bytes : 0;
}

static double cell_bytes(bool single) { return (double)stage_complex_bytes(single); }

// One point's rows, in 1D or 2D.
static double rows_ns(const points_shape *shape, const cpu_tiling *tiling, double density) {
  bool reading = shape->interpolating;
  int64_t vectors = tiling_read_cells(tiling, shape, 0, 1) / tiling->vector_cells;
  double each = cpu_costs.row_vector_ns[reading] +
                cpu_costs.spilled_vector_ns[reading] *
                    spilled((double)tiling->buffer_cells * cell_bytes(shape->single));
  double additions = density * (tiling->halo[0] + 1) * (tiling->halo[1] + 1);
  // The fullest cell of a tile has about twice the mean.
  bool crowded = 2 * additions > shape->max_additions &&
                 (double)tiling_chunk_points(tiling, shape) > shape->max_additions;
  return (double)vectors * (tiling->halo[1] + 1) * each *
         (crowded && !reading ? cpu_costs.compensated_factor : 1);
}

static double point_ns(const points_shape *shape, const cpu_tiling *tiling, double segment) {
  const double width = shape->width, bytes = cell_bytes(shape->single);
  const double density = segment / (shape->filled * (double)stage_volume(shape->cells));
  double total = 0;
  if (shape->dim == 3) pencils_choose(shape, tiling, density, &total);
  if (shape->dim < 3) total = rows_ns(shape, tiling, density);
  if (tiling->count > 1)
    total += cpu_costs.sorted_value_ns + cpu_costs.uncached_value_ns * uncached(segment * bytes);
  return total + cpu_costs.point_ns[shape->dim == 3] + cpu_costs.row_weight_ns * width * bytes / 2 +
         cpu_costs.horner_term_ns * shape->dim * (width + 1) * (width + 5) /
             (2 * tiling->vector_cells);
}

// Moving the tiles that one segment's points reach.
static double tiles_ns(const points_shape *shape, const cpu_tiling *tiling, double segment) {
  const bool reading = shape->interpolating;
  const double bytes = cell_bytes(shape->single),
               tiles = ceil(shape->filled * (double)tiling->count);
  const double chunks = fmin(segment, tiles + segment / (double)tiling_chunk_points(tiling, shape));
  const double whole = fmin(chunks, segment / (double)larger(1, tiling_sparse_points(tiling)));
  return chunks * cpu_costs.chunk_ns +
         whole * (double)tiling->buffer_cells * bytes *
             (cpu_costs.buffer_byte_ns[reading] +
              cpu_costs.uncached_buffer_byte_ns[reading] *
                  uncached(bytes * (double)stage_volume(shape->cells)));
}

// A stack shares its weights, but counting that would tie the choice of plan to the stack's size.
double cost_points(const cpu_device *device, const points_shape *shape) {
  const cpu_tiling tiling = tiling_make(device, shape);
  const double segment = (double)larger(1, tiling_segment_points(&tiling, shape));
  const double grid = cell_bytes(shape->single) * (double)stage_volume(shape->cells);
  double total = (double)shape->count *
                 (point_ns(shape, &tiling, segment) + tiles_ns(shape, &tiling, segment) / segment);
  if (!shape->interpolating)
    total += grid * (cpu_costs.grid_byte_ns + cpu_costs.uncached_grid_byte_ns * uncached(grid));
  return 1e-9 * (double)shape->vectors * total;
}

static int odd_factors(int64_t length) {
  int count = 0;
  for (length >>= __builtin_ctzll(length); length > 1; length /= length % 3 ? 5 : 3) count++;
  return count;
}

// One sheet of a pass.
static double sheet_ns(double length, double lines, double lanes, double strip_bytes,
                       double entry_ns) {
  double halving =
      cpu_costs.fft_halving_ns + cpu_costs.fft_spilled_halving_ns * spilled(length * strip_bytes);
  return ceil(lines / lanes) *
         (cpu_costs.fft_strip_ns + length * (entry_ns + halving * log2(length)));
}

double cost_spectrum(const cpu_device *device, const spectrum_shape *shape) {
  const int lanes = cpu_lanes(device, shape->single);
  const double bytes = cell_bytes(shape->single), strip = lanes * bytes;
  const double memory_ns =
      cpu_costs.fft_uncached_byte_ns * strip * uncached(bytes * (double)stage_volume(shape->cells));
  double total = 0, sheets = 1, lines = (double)stage_volume(shape->cells);
  for (int axis = shape->dim - 1; axis >= 0; axis--) {
    double length = (double)shape->cells[axis];
    double entry_ns = memory_ns + cpu_costs.fft_copy_ns[axis == 0] +
                      cpu_costs.fft_odd_factor_ns * odd_factors(shape->cells[axis]);
    lines /= length;
    if (axis > 0) {
      total += sheets * sheet_ns(length, lines, lanes, strip, entry_ns);
    } else if (spectrum_splits_rows(shape, lanes)) {
      double side = sqrt(length);
      total += 2 * sheets * sheet_ns(side, side, lanes, strip, entry_ns + cpu_costs.fft_twist_ns);
    } else {
      total += sheet_ns(length, sheets, lanes, strip, entry_ns);
    }
    sheets *= (double)shape->modes[axis];
  }
  return 1e-9 * total;
}
