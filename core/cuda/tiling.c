#include "core/cuda/tiling.h"

// Longer chunks gain nothing, and would let one block's sum grow long.
enum { LONGEST_CHUNK = 4096 };

// A shift that leaves every point in the first window.
enum { NO_WINDOWS = 31 };

static int bits_for(double count) { return count > 1 ? ilogb(ceil(count) - 1) + 1 : 0; }

// Spreading starts bins on even cells, so that tiles cover whole 32-byte sectors in double
// precision; single precision always does, since it adds aligned pairs.
static int bin_cells(int width, bool even) {
  int cells = TILE_CELLS + 1 - width;
  if (cells > TILE_MAX_BIN) return TILE_MAX_BIN;
  return even && cells > 1 ? cells - cells % 2 : cells;
}

static double count_bins(const tiling *tiles, int axis) {
  return ceil((double)tiles->cells[axis] /
              (tiles->bin[axis] * (tiles->dim == 1 ? TILE_BINS_1D : 1)));
}

// Returns the bits of a key, without its window.
static int lay_out_keys(const cuda_device *device, const points_shape *shape, tiling *tiles) {
  const int64_t *cells = shape->cells;
  *tiles = (tiling){.dim = shape->dim,
                    .width = shape->width,
                    .single = shape->single,
                    .count = (uint32_t)shape->count,
                    .cells = {(int32_t)cells[0], (int32_t)cells[1], (int32_t)cells[2]},
                    .bin = {bin_cells(shape->width, shape->single || !shape->interpolating),
                            bin_cells(shape->width, false)}};
  tiles->x_bits = bits_for(count_bins(tiles, 0));
  tiles->y_bits = bits_for(count_bins(tiles, 1));
  // Neighbouring columns share cells. Slabs keep a row of columns small enough to stay in L2.
  double row_bytes = (double)(cells[0] * TILE_CELLS * stage_complex_bytes(shape->single));
  double slab_planes =
      fmin(fmax(device->cache_bytes / 8.0 / row_bytes, 64), 1 << TILE_MAX_PLANE_BITS);
  int z_bits = bits_for((double)cells[2]);
  tiles->plane_bits = bits_for(fmin(slab_planes, (double)cells[2]));
  tiles->plane_mask = (1U << tiles->plane_bits) - 1;
  tiles->slab_bits = z_bits - tiles->plane_bits;
  return tiles->x_bits + tiles->y_bits + z_bits;
}

// The tiles, or in 3D the planes, that the points can reach.
static double reachable_tiles(const points_shape *shape, const tiling *tiles) {
  double planes = shape->dim == 3 ? tiles->cells[2] + ldexp(shape->width - 1, tiles->slab_bits) : 1;
  return fmax(1, shape->filled * count_bins(tiles, 0) * count_bins(tiles, 1) * planes);
}

static double count_windows(const tiling *tiles, int shift) {
  return ceil(ldexp(tiles->count, -shift));
}

// Each window visits every tile or, where points are sparse, each point its own.
static double count_visits(const points_shape *shape, const tiling *tiles, int shift) {
  double touches = (double)shape->count * (shape->dim == 3 ? shape->width : 1);
  double reachable = reachable_tiles(shape, tiles) * count_windows(tiles, shift);
  return reachable * -expm1(-touches / reachable);
}

// For few points, the launches of a whole sort outlast the extra visits of a partial one.
static bool sorts_locally(const cuda_device *device, const points_shape *shape,
                          const tiling *tiles) {
  if (shape->count > 1000L * device->multiprocessors) return false;
  double extra =
      count_visits(shape, tiles, TILE_LOCAL_SHIFT) - count_visits(shape, tiles, NO_WINDOWS);
  return extra * (double)shape->vectors * (shape->single ? 1 : 2) <= 50 * device->multiprocessors;
}

// Values are reached in sorted order several times faster from L2 than from memory. Sorting window
// by window keeps them there, but visits each tile once a window, so it suits dense points.
// Scattering results beats a second pass only in far smaller windows, where each sector is
// complete before it can leave the cache.
static int choose_window(const cuda_device *device, const points_shape *shape, const tiling *tiles,
                         bool *gathered) {
  static const double least_per_visit[3] = {32, 64, 400};
  double cached = device->cache_bytes / (double)stage_complex_bytes(shape->single);
  double least = least_per_visit[shape->dim - 1] * reachable_tiles(shape, tiles);
  double count = (double)shape->count;
  // In 3D the tensor cores hide a scatter.
  *gathered = shape->interpolating && shape->dim < 3 && count > cached / 8;
  if (*gathered) {
    // 1D has no tiles to visit, and only needs neighbours to share cells.
    double dense = shape->dim == 1 ? 0.6 * shape->filled * tiles->cells[0] : least;
    int shift = bits_for(fmax(dense, cached / 64));
    *gathered = ldexp(1, shift) > cached / 20;
    if (!*gathered) return shift;
  }
  int shift = bits_for(fmax(least, cached / 8));
  return ldexp(1, shift) < cached / 1.4 && ldexp(1, shift) < count ? shift : NO_WINDOWS;
}

static int batch_points(const tiling *tiles) { return 32 * tiles_warps(tiles->dim, tiles->single); }

// About as many as the device holds at once.
static double resident_blocks(const cuda_device *device, const tiling *tiles) {
  double threads = (tiles->dim < 3 ? 1024 : 512) * (tiles->single ? 1 : 0.5);
  return device->multiprocessors * threads / batch_points(tiles);
}

// Several waves of blocks even out their times, and longer chunks flush less often. A chunk of
// sparse points is kept to a short stretch of the grid, so that the blocks in flight share L2.
static uint32_t choose_chunk(const cuda_device *device, const points_shape *shape,
                             const tiling_choice *choice) {
  const tiling *tiles = &choice->tiling;
  double count = (double)shape->count, batch = batch_points(tiles);
  double stacks = ceil((double)shape->vectors / tiles_stack(shape->dim, shape->single));
  double one_wave = count * stacks / resident_blocks(device, tiles);
  double stretch = shape->dim < 3 ? 16 : shape->interpolating ? 48 : 256;
  double chunk = fmax(one_wave / 4, fmin(one_wave, batch));
  chunk = fmin(fmin(chunk, stretch * count / choice->visits), batch * (shape->dim < 3 ? 8 : 16));
  return (uint32_t)(chunk < batch ? TILE_GROUP * ceil(chunk / TILE_GROUP)
                                  : batch * round(chunk / batch));
}

bool tiling_choose(const cuda_device *device, const points_shape *shape, tiling_choice *choice) {
  *choice = (tiling_choice){0};
  tiling *tiles = &choice->tiling;
  int bin_bits = lay_out_keys(device, shape, tiles);
  if (bin_bits > 32 || shape->cells[0] * shape->cells[1] > UINT32_MAX) return false;

  choice->local = sorts_locally(device, shape, tiles);
  int shift =
      choice->local ? TILE_LOCAL_SHIFT : choose_window(device, shape, tiles, &choice->gathered);
  if (bin_bits + bits_for(count_windows(tiles, shift)) > 32) {
    shift = NO_WINDOWS;
    choice->local = false;
  }
  tiles->window_shift = shift;
  choice->windows = count_windows(tiles, shift);
  choice->key_bits = bin_bits + bits_for(choice->windows);
  choice->visits = count_visits(shape, tiles, shift);
  choice->chunk = choose_chunk(device, shape, choice);
  // A local sort does not measure piles, so it assumes the worst.
  if (choice->local) tiling_allow_for_pile(device, shape, (double)shape->count, choice);
  return true;
}

// A cell is added to once a group within a block, and then once by each block that reaches it.
static double most_additions(const tiling_choice *choice, double pile) {
  const tiling *tiles = &choice->tiling;
  double columns = choice->windows, count = tiles->count, chunk = choice->chunk;
  for (int axis = 0; axis < tiles->dim && axis < 2; axis++)
    columns *= ceil((tiles->width - 1.0) / tiles->bin[axis]) + 1;
  // Planes that wrap round a thin grid meet the same cells again.
  double rounds = tiles->dim == 3 ? ceil((double)tiles->width / tiles->cells[2]) : 1;
  double in_column = tiles->dim == 3 ? pile * tiles->width : pile;
  return fmin(in_column, chunk) / TILE_GROUP +
         rounds * fmin(count, fmin(columns * in_column, count) / chunk + columns);
}

void tiling_allow_for_pile(const cuda_device *device, const points_shape *shape, double pile,
                           tiling_choice *choice) {
  // Longer chunks queue fewer atomic additions on one cell. They must still keep the device busy,
  // and leave half of the allowance to those additions.
  double longest =
      fmin(LONGEST_CHUNK, (double)shape->count / resident_blocks(device, &choice->tiling));
  longest = fmin(longest, TILE_GROUP * shape->max_additions / 2);
  while (2 * choice->chunk <= longest &&
         (pile > 64.0 * choice->chunk || most_additions(choice, pile) > shape->max_additions))
    choice->chunk *= 2;
  choice->wide = shape->single && most_additions(choice, pile) > shape->max_additions;
}
