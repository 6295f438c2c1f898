// A stage costs its launches, which are the same for every grid, and a time for each vector. So the
// size of a stack, which belongs to the call, never changes the choice of plan.
#include "core/cuda/nufft/cost.h"

#include "core/cuda/nufft/fft/pass_lengths.h"
#include "core/cuda/nufft/tiling.h"

// What one more small kernel adds to a stream.
static const double launch_seconds = 3.5e-6;

// Arithmetic and memory traffic overlap, though not perfectly. `clocks` are of one multiprocessor.
static double seconds_for(const cuda_device *device, bool single, double clocks, double bytes) {
  double rate =
      device->multiprocessors * device->clocks_per_second / (single ? 1 : device->double_penalty);
  return hypot(clocks / rate, bytes / device->bytes_per_second);
}

// Clocks for each point, for each unit of the kernel's reach, and for each visit.
typedef struct work_cost {
  double point, reach, visit;
} work_cost;

// By dimension, by precision (double first), and then for spreading and interpolating.
static const work_cost tile_costs[3][2][2] = {
    {{{3.5, 0.082, 94}, {3.2, 0.016, 30}}, {{2.7, 0.22, 52}, {3.9, 0.011, 9.6}}},
    {{{6.3, 0.28, 550}, {9.8, 0.36, 140}}, {{6.5, 0.15, 270}, {6.9, 0.026, 120}}},
    {{{0.95, 5.9, 180}, {4.1, 6.1, 42}}, {{0.47, 3.4, 100}, {9.1, 1.9, 220}}},
};

// For 2D and 3D, by precision.
static const work_cost pointwise_costs[2][2] = {{{3.1, 0.33, 6.3}, {3.4, 0.18, 4.3}},
                                                {{5.7, 0.36, 45}, {1.7, 0.22, 38}}};

// What real data leaves of those clocks, by dimension: with tiles, and with a thread a point.
static const double real_shares[3][2] = {{1, 1}, {0.72, 1}, {0.63, 0.75}};

static double tile_clocks(const points_shape *shape, const tiling_choice *choice) {
  int dim = shape->dim, width = shape->width;
  const work_cost *cost = &tile_costs[dim - 1][shape->single][shape->interpolating];
  double points = (double)shape->count, reach = width;
  if (dim == 3) {
    int planes = tiles_planes(dim, shape->single, (width + 1) / 2);
    reach = (width + planes) / 2.0;
    // A group is cut short where it outruns the plane ring, and costs as a whole one.
    points += 8.7 * choice->visits / (planes - width + 1);
  }
  return points * (cost->point + cost->reach * reach) + choice->visits * cost->visit;
}

static double pointwise_clocks(const cuda_device *device, const points_shape *shape,
                               const tiling_choice *choice) {
  const work_cost *cost = &pointwise_costs[shape->dim - 2][shape->single];
  double clocks =
      (double)shape->count * (cost->point + cost->reach * pow(shape->width, shape->dim)) +
      choice->visits * cost->visit * shape->width;
  // Loads bound it. Slow double precision slows only its arithmetic, which is an eighth as long.
  return shape->single ? clocks : clocks * fmax(1 / device->double_penalty, 0.125);
}

static double points_bytes(const cuda_device *device, const points_shape *shape,
                           const tiling_choice *choice) {
  double count = (double)shape->count, value_bytes = (double)stage_value_bytes(shape);
  double cell_bytes = (double)stage_complex_bytes(shape->single);
  double each = 8 + cell_bytes * shape->dim / 2 + (choice->gathered ? 2 * value_bytes : 0);
  if (choice->sort_windows == 1 && count * value_bytes >= device->cache_bytes / 2.0) {
    each += 25; // what a value that is not in L2 wastes of a burst
  } else {
    // The larger a window, the more of its results leave L2 with their sectors half written.
    double cache_share = count / choice->sort_windows * value_bytes / device->cache_bytes;
    each += value_bytes *
            (0.25 + (shape->interpolating && choice->sort_windows > 1 ? 22 * cache_share : 0));
  }
  double tile_cells = TILE_CELLS * (shape->dim == 1 ? TILE_BINS_1D : TILE_CELLS);
  double reached = fmin(cell_bytes * (double)stage_volume(shape->cells) * shape->filled,
                        value_bytes * choice->visits * tile_cells);
  return count * each + reached * (shape->interpolating ? 1.7 : 1);
}

static double points_seconds(const cuda_device *device, const points_shape *shape, bool pointwise,
                             tiling_choice *choice) {
  if (!tiling_choose(device, shape, pointwise, choice)) return INFINITY;
  double clocks = pointwise && shape->dim > 1 ? pointwise_clocks(device, shape, choice)
                                              : tile_clocks(shape, choice);
  if (shape->real) clocks *= real_shares[shape->dim - 1][pointwise];
  double seconds = seconds_for(device, shape->single, clocks, points_bytes(device, shape, choice));
  if (shape->interpolating) return seconds;

  double cleared = (double)(stage_volume(shape->cells) * stage_complex_bytes(shape->single));
  seconds += cleared / device->bytes_per_second;
  // With so little room for rounding, most layouts force the slower sums in double.
  return shape->single && shape->max_additions < 160 ? 1.6 * seconds : seconds;
}

double cuda_cheapest_tiling(const cuda_device *device, const points_shape *shape,
                            tiling_choice *choice) {
  double seconds = points_seconds(device, shape, shape->dim == 1, choice);
  if (shape->dim == 1 || !shape->interpolating) return seconds;
  tiling_choice pointwise;
  double pointwise_seconds = points_seconds(device, shape, true, &pointwise);
  if (pointwise_seconds < seconds) *choice = pointwise;
  return fmin(seconds, pointwise_seconds);
}

double cuda_points_cost(const void *device, const points_shape *shape) {
  tiling_choice choice;
  return (double)shape->vectors * cuda_cheapest_tiling(device, shape, &choice) +
         (shape->interpolating ? 1 : 2) * launch_seconds;
}

// cuFFT serves only long axes, over which it makes several passes.
static double cufft_fallback_seconds(const cuda_device *device, const spectrum_shape *shape) {
  double passes = 0, cells = (double)stage_volume(shape->cells);
  for (int axis = 0; axis < shape->dim; axis++)
    passes += ceil(log2((double)shape->cells[axis]) / 11);
  double values = (3 * passes + 0.5) * cells + 1.5 * (double)stage_volume(shape->modes);
  return seconds_for(device, shape->single, passes * cells,
                     values * (double)stage_complex_bytes(shape->single));
}

static double spectrum_seconds(const cuda_device *device, const spectrum_shape *shape) {
  int64_t lengths[3];
  int passes = pruned_lengths(device, shape, lengths);
  if (!passes) return cufft_fallback_seconds(device, shape);
  double value_bytes = (double)stage_complex_bytes(shape->single), seconds = 0;
  double before = (double)stage_volume(shape->cells);
  for (int pass = 0; pass < passes; pass++) {
    int axis = pass - (passes - shape->dim);
    double after =
        axis < 0 ? before : before * (double)shape->modes[axis] / (double)shape->cells[axis];
    double length = (double)lengths[pass];
    // Long lines crowd out the other blocks whose loads would overlap their arithmetic.
    double crowding = 1.5 + 0.36 * fmin(1, length * value_bytes / 32768);
    double clocks = before * log2(length) * (shape->single ? 0.11 : 0.12);
    seconds +=
        seconds_for(device, shape->single, clocks, (before + after) * value_bytes * crowding);
    before = after;
  }
  return seconds;
}

double cuda_spectrum_cost(const void *device, const spectrum_shape *shape, int64_t vectors) {
  return (double)vectors * spectrum_seconds(device, shape) + shape->dim * launch_seconds;
}

static double ragged_grid_bytes(const points_shape *shape) {
  return (double)shape->vectors *
         (double)(stage_volume(shape->cells) * stage_complex_bytes(shape->single));
}

// A cell takes two atomic additions, which the points of a warp do not share.
static double scattered_seconds(const cuda_device *device, const ragged_shape *shape) {
  const points_shape *points = &shape->points;
  double cells = ragged_point_cells(points) * (double)points->count;
  if (points->interpolating) return seconds_for(device, true, cells, ragged_grid_bytes(points));
  double passes = !shape->carried ? 2 : points->single ? 9 : 7;
  return seconds_for(device, true, 4 * cells, 0) +
         seconds_for(device, true, 0, passes * ragged_grid_bytes(points));
}

// Each segment of a grid looks at all its set's points, and those of one set may share a warp.
static double segmented_seconds(const cuda_device *device, const ragged_shape *shape) {
  const points_shape *points = &shape->points;
  if (points->dim > 1 || (shape->carried && !points->single)) return INFINITY;
  double segments = ceil(2.0 * (double)points->cells[0] / RAGGED_SEGMENT_REALS);
  double clocks = fmax((double)points->count * (12 + 1.5 * segments),
                       40.0 * (double)shape->largest * device->multiprocessors);
  return seconds_for(device, points->single, clocks, ragged_grid_bytes(points));
}

bool cuda_ragged_spreads_by_segments(const void *device, const ragged_shape *shape) {
  ragged_shape spreading = *shape;
  spreading.points.interpolating = false;
  return segmented_seconds(device, &spreading) < scattered_seconds(device, &spreading);
}

double cuda_ragged_cost(const void *device, const ragged_shape *shape) {
  double seconds = scattered_seconds(device, shape);
  return shape->points.interpolating ? seconds : fmin(seconds, segmented_seconds(device, shape));
}

// Each sort ends with a wait.
double cuda_sorting_cost(const void *device, const points_shape *shape) {
  double bytes =
      2 * (double)shape->count * (double)(24 + shape->dim * stage_complex_bytes(shape->single));
  return 8 * launch_seconds + seconds_for(device, true, 0, bytes);
}

double cuda_direct_sum_cost(const void *opened, const direct_sum_shape *shape, int64_t vectors) {
  // It is one kernel, so a longer one would keep other jobs from their turns.
  static const double longest_seconds = 5e-3;
  const cuda_device *device = opened;
  double points = (double)shape->points.count, frequencies = (double)shape->frequencies.count;
  // In either direction, one output's terms keep to one multiprocessor.
  double terms = fmax(points, frequencies) *
                 fmax((double)vectors * fmin(points, frequencies), 2 * device->multiprocessors);
  double seconds = seconds_for(device, false, terms * (0.8 + 0.25 * shape->dim), 0);
  return device->sums_directly && seconds <= longest_seconds ? launch_seconds + seconds : INFINITY;
}
