// A stage costs its launches, which are the same for every grid, and a time for each vector. So the
// size of a stack, which belongs to the call, never changes the choice of plan.
#include "core/cuda/cost.h"

#include "core/cuda/pruned.h"
#include "core/cuda/tiling.h"

// What one more small kernel adds to a stream.
static const double launch_seconds = 3.5e-6;

// Arithmetic and memory traffic overlap, though not perfectly. `clocks` are of one multiprocessor.
static double seconds_for(const cuda_device *device, bool single, double clocks, double bytes) {
  double rate =
      device->multiprocessors * device->clocks_per_second / (single ? 1 : device->double_penalty);
  return hypot(clocks / rate, bytes / device->bytes_per_second);
}

// Clocks, by dimension, by precision (double first), and then for spreading and interpolating.
typedef struct tile_cost {
  double point, point_by_width, visit;
} tile_cost;

static const tile_cost tile_clocks[3][2][2] = {
    {{{2.5, 0.12, 70}, {1, 0.15, 17}}, {{2.5, 0.1, 45}, {1, 0.12, 10}}},
    {{{5.5, 0.2, 420}, {10, 0.35, 210}}, {{5.3, 0.1, 140}, {6, 0.1, 100}}},
    {{{12, 3.6, 420}, {0, 7.7, 65}}, {{8, 2.5, 100}, {8, 2, 120}}},
};

static double points_clocks(const points_shape *shape, const tiling_choice *choice) {
  int dim = shape->dim, width = shape->width;
  const tile_cost *clocks = &tile_clocks[dim - 1][shape->single][shape->interpolating];
  double points = (double)shape->count;
  if (choice->pointwise && dim > 1)
    return points * (3 + pow(width, dim) * (shape->single ? 0.2 : 0.3));
  // In 3D a group is cut short where it outruns the window of planes, and costs as a whole one.
  if (dim == 3) {
    int planes = tiles_warps(dim, shape->single) * tiles_slots(dim, shape->single, (width + 1) / 2);
    points +=
        choice->visits * (shape->single || shape->interpolating ? 10 : 5) / (planes - width + 1);
  }

  return points * (clocks->point + clocks->point_by_width * width) + choice->visits * clocks->visit;
}

static double points_seconds(const cuda_device *device, const points_shape *shape, bool pointwise,
                             tiling_choice *result) {
  if (!tiling_choose(device, shape, pointwise, result)) return INFINITY;
  tiling_choice choice = *result;
  double count = (double)shape->count, value_bytes = (double)stage_complex_bytes(shape->single);
  double grid_bytes = value_bytes * (double)stage_volume(shape->cells);
  // A value that is not in L2 costs a whole burst of memory.
  bool cached = choice.windows > 1 || count * value_bytes < device->cache_bytes / 2.0;
  double point_bytes = 8 + value_bytes * shape->dim / 2 + (cached ? 2 * value_bytes : 64);
  double reached =
      fmin(grid_bytes * shape->filled, choice.visits * TILE_CELLS * TILE_CELLS * value_bytes);
  double bytes = count * point_bytes + reached * (shape->interpolating ? 1 : 2);
  double seconds = seconds_for(device, shape->single, points_clocks(shape, &choice), bytes);
  if (shape->interpolating) return seconds;

  seconds += grid_bytes / device->bytes_per_second;
  // With little room for rounding, a modest pile forces sums in double, which take twice as long.
  return shape->single ? seconds * (1 + 1 / (1 + pow(shape->max_additions / 120, 4))) : seconds;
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
static double whole_seconds(const cuda_device *device, const spectrum_shape *shape) {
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
  if (!passes) return whole_seconds(device, shape);
  double value_bytes = (double)stage_complex_bytes(shape->single), seconds = 0;
  double before = (double)stage_volume(shape->cells);
  for (int pass = 0; pass < passes; pass++) {
    int axis = pass - (passes - shape->dim);
    double after =
        axis < 0 ? before : before * (double)shape->modes[axis] / (double)shape->cells[axis];
    double length = (double)lengths[pass];
    // Long lines crowd out the other blocks whose loads would overlap their arithmetic.
    double crowding =
        1 + 0.7 * fmin(1, length * value_bytes / 32768) + (passes > shape->dim ? 0.4 : 0);
    double clocks = before * log2(length) * (shape->single ? 0.09 : 0.14);
    seconds +=
        seconds_for(device, shape->single, clocks, (before + after) * value_bytes * crowding);
    before = after;
  }
  return seconds;
}

double cuda_spectrum_cost(const void *device, const spectrum_shape *shape, int64_t vectors) {
  return (double)vectors * spectrum_seconds(device, shape) + shape->dim * launch_seconds;
}

double cuda_direct_cost(const void *opened, const direct_shape *shape, int64_t vectors) {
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
