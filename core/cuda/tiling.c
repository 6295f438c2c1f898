#include "core/cuda/tiling.h"

// A group of this many points reaches a sum in one addition.
enum { GROUP_POINTS = 16 };

// Longer chunks gain nothing, and would let one block's sum grow long.
enum { LONGEST_CHUNK = 4096 };

static int bits_for(int64_t count) {
  int bits = 0;
  while ((int64_t)1 << bits < count) bits++;
  return bits;
}

static int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Bins start on even cells, so that tiles cover whole 32-byte sectors in double precision and
// aligned pairs in single. The weight table has zeros for shifts up to 11.
static int bin_cells(int width, bool even) {
  int cells = TILE_CELLS + 1 - width;
  if (cells > 12) return 12;
  return even && cells > 1 ? cells - cells % 2 : cells;
}

// The tiles, or in 3D the planes, that the points can reach.
static double reachable_tiles(const points_shape *shape, const tiling *tiles) {
  double bin = shape->dim == 1 ? TILE_BINS_1D * tiles->bin[0] : tiles->bin[0] * tiles->bin[1];
  return fmax(1, shape->filled * (double)stage_volume(shape->cells) / bin);
}

// Reaching values in the sorted order is several times faster from L2 than from memory. Sorting
// window by window keeps them there, but visits each tile once a window, so it suits dense points.
static int choose_window_shift(const cuda_device *device, const points_shape *shape,
                               const tiling *tiles) {
  double values_in_cache = device->cache_bytes / (double)stage_complex_bytes(shape->single);
  double least_per_visit = shape->dim == 1 ? 32 : shape->dim == 2 ? 100 : 400;
  double window = fmax(values_in_cache / 8, least_per_visit * reachable_tiles(shape, tiles));
  int shift = bits_for((int64_t)window);
  return ldexp(1, shift) < values_in_cache / 1.4 && 2 * window < (double)shape->count ? shift : 31;
}

static int batch_points(const tiling *tiles) {
  return tiles->dim < 3 ? 32 : tiles->single ? 64 : 128;
}

// About as many as the device holds at once.
static double resident_blocks(const cuda_device *device, const tiling *tiles) {
  return device->multiprocessors * (tiles->dim < 3 ? 1024 : 512) / (double)batch_points(tiles) /
         (tiles->single ? 1 : 2);
}

// The tiles or planes that the points visit: all of them, or each point's own where they are
// sparse.
static double visits(const points_shape *shape, const tiling_choice *choice) {
  const tiling *tiles = &choice->tiling;
  double touches = (double)shape->count * (shape->dim == 3 ? shape->width : 1);
  double reachable =
      reachable_tiles(shape, tiles) * ceil(ldexp((double)shape->count, -tiles->window_shift));
  return choice->sorted ? reachable * -expm1(-touches / reachable) : touches;
}

// Several waves of blocks even out their times, and longer chunks flush less often. A chunk of
// sparse points is kept to a short stretch of the grid, so that the blocks in flight share L2.
static uint32_t choose_chunk(const cuda_device *device, const points_shape *shape,
                             const tiling_choice *choice) {
  const tiling *tiles = &choice->tiling;
  int batch = batch_points(tiles), stack = shape->dim != 2 ? 1
                                           : shape->single ? TILE_STACK_SINGLE
                                                           : TILE_STACK_DOUBLE;
  double count = (double)shape->count, rounds = ceil((double)shape->vectors / stack);
  double even_share = count * rounds / resident_blocks(device, tiles);
  double stretch = count / visits(shape, choice) * (shape->dim == 3 ? 64 : 64 / 4);
  double chunk =
      fmin(fmin(fmax(even_share / 4, fmin(even_share, batch)), fmax(stretch, GROUP_POINTS)),
           batch * shape->dim == 3 ? 16 : 8);
  return (uint32_t)(chunk < batch ? fmax(4, ceil(chunk)) : batch * round(chunk / batch));
}

bool tiling_choose(const cuda_device *device, const points_shape *shape, tiling_choice *choice) {
  const int64_t *cells = shape->cells;
  *choice = (tiling_choice){
      .tiling = {.dim = shape->dim,
                 .width = shape->width,
                 .single = shape->single,
                 .count = (uint32_t)shape->count,
                 .cells = {(int32_t)cells[0], (int32_t)cells[1], (int32_t)cells[2]},
                 .bin = {bin_cells(shape->width, shape->single || !shape->interpolating),
                         bin_cells(shape->width, false)},
                 .window_shift = 31}};
  tiling *tiles = &choice->tiling;
  tiles->x_bits =
      bits_for(divide_up(cells[0], (int64_t)tiles->bin[0] * (shape->dim == 1 ? TILE_BINS_1D : 1)));
  tiles->y_bits = bits_for(divide_up(cells[1], tiles->bin[1]));
  // Neighbouring columns share cells. Slabs keep a row of columns small enough to stay in L2.
  double row_bytes = (double)(cells[0] * TILE_CELLS * stage_complex_bytes(shape->single));
  int z_bits = bits_for(cells[2]);
  int slab_planes =
      (int)fmin(fmax(device->cache_bytes / 8 / row_bytes, 64), 1 << TILE_MAX_PLANE_BITS);
  tiles->plane_bits = z_bits < bits_for(slab_planes) ? z_bits : bits_for(slab_planes);
  tiles->slab_bits = z_bits - tiles->plane_bits;
  choice->key_bits = tiles->x_bits + tiles->y_bits + z_bits;
  if (choice->key_bits > 32 || cells[0] * cells[1] > UINT32_MAX) return false;

  // Unsorted, each point flushes its own rows. That takes less than the sort's launches if they
  // are few, but all of them could land on one cell.
  double rows = (double)shape->count * (double)shape->vectors * pow(shape->width, shape->dim - 1);
  choice->sorted = rows * (shape->single ? 1 : 2) > 1000 * device->multiprocessors ||
                   (double)shape->count > shape->max_additions;
  tiles->plane_mask = (1U << tiles->plane_bits) - 1;
  tiles->column_mask = choice->sorted ? ~tiles->plane_mask : UINT32_MAX;
  if (choice->sorted) {
    int shift = choose_window_shift(device, shape, tiles);
    int window_bits = bits_for(divide_up(shape->count, (int64_t)1 << shift));
    if (choice->key_bits + window_bits <= 32) {
      tiles->window_shift = shift;
      choice->key_bits += window_bits;
    }
    // In 3D the tensor cores hide a scatter; few values stay in L2 wherever they are written.
    double value_bytes = (double)(shape->count * stage_complex_bytes(shape->single));
    choice->gathered =
        shape->dim < 3 && value_bytes > device->cache_bytes / 8.0 && shape->interpolating;
  }
  choice->chunk = choose_chunk(device, shape, choice);
  return true;
}

// A cell is added to within a block's registers, and then once by each block that reaches it.
static double most_additions(const tiling_choice *choice, double pile, uint32_t chunk) {
  const tiling *tiles = &choice->tiling;
  double count = tiles->count;
  if (!choice->sorted) return count;
  double columns = ceil(ldexp(count, -tiles->window_shift));
  for (int axis = 0; axis < tiles->dim && axis < 2; axis++)
    columns *= ceil((tiles->width - 1.0) / tiles->bin[axis]) + 1;
  double in_column = tiles->dim == 3 ? pile * tiles->width : pile;
  return fmin(in_column, chunk) / GROUP_POINTS + fmin(columns * in_column, count) / chunk + columns;
}

void tiling_allow_for_pile(const cuda_device *device, double pile, double max_additions,
                           tiling_choice *choice) {
  // Longer chunks queue fewer atomic additions on one cell. They must still keep the device busy,
  // and leave half of the allowance to those.
  double longest =
      fmin(LONGEST_CHUNK, choice->tiling.count / resident_blocks(device, &choice->tiling));
  uint32_t chunk = choice->chunk;
  while (2 * chunk <= longest && GROUP_POINTS * max_additions >= 4.0 * chunk &&
         (pile > 64 * chunk || most_additions(choice, pile, chunk) > max_additions))
    chunk *= 2;
  if (choice->sorted) choice->chunk = chunk;
  choice->wide =
      choice->tiling.single && most_additions(choice, pile, choice->chunk) > max_additions;
}

// The figures are clocks of one multiprocessor, fitted to an H100. Arithmetic and memory traffic
// overlap, though not perfectly.
double tiling_cost(const void *opened, const points_shape *shape) {
  const cuda_device *device = opened;
  tiling_choice choice;
  if (!tiling_choose(device, shape, &choice)) return INFINITY;
  const tiling *tiles = &choice.tiling;
  double count = (double)shape->count, width = shape->width, pairs = ceil(width / 2);
  double windows = ceil(ldexp(count, -tiles->window_shift));
  double visited = visits(shape, &choice);

  double per_point = shape->dim == 1 ? 1.5 : shape->dim == 2 ? 3 : 5 + 1.6 * width;
  double per_visit = shape->dim == 1 ? 40 : shape->interpolating ? 80 : 130;
  if (!shape->single) {
    per_point = shape->dim == 1 ? 1.5 : shape->dim == 2 ? 5 : 10 + 5 * width;
    per_visit *= 2;
  }
  per_point += shape->dim * pairs * pairs * (shape->single ? 0.02 : 0.04);
  // With little room for rounding, a modest pile forces the slower sums in double.
  if (shape->single && !shape->interpolating)
    per_point *= 1 + 0.3 / (1 + shape->max_additions / 300);
  double clocks =
      (count * per_point + visited * per_visit) * (shape->single ? 1 : device->double_penalty);
  double computing = clocks / (device->multiprocessors * device->clocks_per_second);

  double value_bytes = (double)stage_complex_bytes(shape->single);
  double grid_bytes = value_bytes * (double)stage_volume(shape->cells);
  double point_bytes = 8 + value_bytes * shape->dim / 2 + (windows > 1 ? 2 * value_bytes : 64);
  double reached_bytes = fmin(grid_bytes * shape->filled, visited * 256 * value_bytes);
  double moving = (count * point_bytes + reached_bytes * (shape->interpolating ? 1 : 2)) /
                  device->bytes_per_second;
  double clearing = shape->interpolating ? 0 : grid_bytes / device->bytes_per_second;
  return (double)shape->vectors * (hypot(computing, moving) + clearing);
}
