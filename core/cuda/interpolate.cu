// Interpolation, the transpose of spreading (see batch.cuh for the walk). For 16 points at a time,
// the tensor cores sum over x against a plane held in registers:
//
//   row[p][y, part] = sum over x of kx[p][x] plane[x][y, part]
//
// and ordinary arithmetic sums that over y and z. In 1D there is no product to speak of, and each
// thread reads its own point's cells, which its neighbours keep in L1.
//
// 3D is bound by the tensor cores; 1D and 2D mostly by returning results to the caller's order.
#include "core/cuda/batch.cuh"

namespace {

template <class T, int DIM, int PAIRS> using Tables = Batch<T, DIM, PAIRS, sizeof(T) == 4 ? 8 : 4>;

template <class T, int DIM, int PAIRS> struct Shared : Tables<T, DIM, PAIRS> {
  Complex<T> partial[Tables<T, DIM, PAIRS>::WARPS][Tables<T, DIM, PAIRS>::POINTS];
};

// Where results go: to their place in sorted order if `sorted`, else finished, to the caller's.
template <class T> struct Results {
  Complex<T> *values;
  bool sorted;
  int sign;

  __device__ uint32_t index(const tile_points &points, uint32_t point) const {
    return points.order && !sorted ? points.order[point] : point;
  }

  __device__ void store(const tile_points &points, int64_t offset, uint32_t index,
                        Complex<T> value) const {
    values[offset + index] = sorted ? value : apply_factor(points, index, sign, value);
  }
};

// This warp's planes of the window. Lane 4 g + t supplies cells t, t + 4, ... of two rows of each,
// and gets the sums of rows t, t + 4, ... for points g and g + 8.
template <class T, int DIM, int PAIRS> struct Window {
  using Block = Shared<T, DIM, PAIRS>;
  using Operand = typename Mma<T>::Operand;
  static constexpr int SLOTS = Block::SLOTS, VALUES = Mma<T>::VALUES, STEPS = 4 / VALUES;
  static constexpr int GROUP = 16;

  const tiling &tiles;
  const Complex<T> *grid;
  int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  Operand cells[SLOTS][2][2][STEPS]; // by part, then by half of the rows
  T scales[SLOTS];
  int planes[SLOTS] = {};
  unsigned loaded = 0; // a bit for each slot whose plane is in registers
  uint32_t key = 0;

  __device__ void move_to(uint32_t to) {
    if (!Block::same_column(tiles, to, key)) loaded = 0;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      int plane = Block::slot_plane(tiles, slot, to);
      if (plane != planes[slot]) loaded &= ~(1U << slot);
      planes[slot] = plane;
    }
    key = to;
  }

  __device__ void load(int slot) {
    loaded |= 1U << slot;
    int3 origin = key_origin<DIM>(tiles, key);
    const Complex<T> *plane = grid + plane_offset<DIM>(tiles, origin, planes[slot]);
    uint32_t xs[4], ys[2];
#pragma unroll
    for (int j = 0; j < 4; j++) xs[j] = wrap(origin.x + t + 4 * j, tiles.cells[0]);
#pragma unroll
    for (int half = 0; half < 2; half++)
      ys[half] = (uint32_t)wrap(origin.y + 8 * half + g / 2 + 4 * (g % 2), tiles.cells[1]) *
                 tiles.cells[0];
    T reals[16];
#pragma unroll
    for (int i = 0; i < 8; i++) {
      Complex<T> cell = plane[ys[i / 4] + xs[i % 4]];
      reals[i] = cell.re;
      reals[8 + i] = cell.im;
    }
    typename Mma<T>::template Scale<DIM> scale(reals);
    scales[slot] = scale.down;
#pragma unroll
    for (int i = 0; i < 16; i++) reals[i] *= scale.up;
#pragma unroll
    for (int i = 0; i < 16; i += VALUES)
      cells[slot][i / 8][i / 4 % 2][i % 4 / VALUES] = Operand(reals + i);
  }

  // Sums four values over the four lanes of a row; lane t gets value t.
  __device__ T reduce(const T (&values)[2][2]) const {
    T parts[2];
#pragma unroll
    for (int part = 0; part < 2; part++)
      parts[part] = (t / 2 ? values[1][part] : values[0][part]) +
                    __shfl_xor_sync(ALL_LANES, t / 2 ? values[0][part] : values[1][part], 2);
    return (t % 2 ? parts[1] : parts[0]) +
           __shfl_xor_sync(ALL_LANES, t % 2 ? parts[0] : parts[1], 1);
  }

  __device__ void sum(Block &block, int first, typename Block::Group group) {
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++)
      if (planes[slot] < group.end_plane && !(loaded >> slot & 1)) load(slot);

    Operand along[2][STEPS];
    T across[2][4], totals[2][2] = {};
    int z_starts[2];
#pragma unroll
    for (int row = 0; row < 2; row++) {
      int point = first + min(g + 8 * row, group.size - 1);
      short2 start = block.starts[point];
      T weights[4];
#pragma unroll
      for (int j = 0; j < 4; j++) {
        weights[j] = block.rows(0, t + 4 * j)[start.x];
        across[row][j] = block.rows(1, t + 4 * j)[start.y];
      }
#pragma unroll
      for (int step = 0; step < STEPS; step++) along[row][step] = Operand(weights + step * VALUES);
      if (DIM == 3) z_starts[row] = point - key_plane(tiles, block.keys[point]) * Block::STRIDE;
    }

#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      if (DIM == 3 && planes[slot] >= group.end_plane) continue;
      T sums[2][2][4] = {};
#pragma unroll
      for (int step = 0; step < STEPS; step++)
#pragma unroll
        for (int i = 0; i < 4; i++)
          Mma<T>::add(sums[i / 2][i % 2], along[0][step], along[1][step],
                      cells[slot][i / 2][i % 2][step]);
#pragma unroll
      for (int row = 0; row < 2; row++) {
        T depth = DIM == 3 ? block.rows(2, planes[slot])[z_starts[row]] : 1;
        if (Block::SINGLE) depth *= scales[slot];
#pragma unroll
        for (int part = 0; part < 2; part++) {
          T line = sums[part][0][2 * row] * across[row][0];
#pragma unroll
          for (int j = 1; j < 4; j++) line += sums[part][j / 2][2 * row + j % 2] * across[row][j];
          totals[row][part] += depth * line;
        }
      }
    }

    T total = reduce(totals);
    int member = g + 8 * (t / 2);
    if (member < group.size) (&block.partial[threadIdx.x / 32][first + member].re)[t % 2] = total;
  }
};

template <class T, int DIM, int PAIRS>
__global__ void __launch_bounds__(Shared<T, DIM, PAIRS>::POINTS)
    interpolate(const __grid_constant__ tile_points points, uint32_t chunks,
                const __grid_constant__ Weights<T, PAIRS> kernel, const Complex<T> *grid,
                Results<T> results) {
  using Block = Shared<T, DIM, PAIRS>;
  extern __shared__ uint4 shared[];
  Block &block = *reinterpret_cast<Block *>(shared);
  Chunk chunk(points, chunks);
  auto point = Block::load(points, chunk.point(chunk.begin));
  block.clear();
  Block::synchronise();

  Window<T, DIM, PAIRS> window = {points.tiling, grid + chunk.grid_offset};
  window.move_to(0);
  for (uint32_t base = chunk.begin; base < chunk.end; base += Block::POINTS) {
    block.stage(kernel, point);
    point = Block::load(points, chunk.point(base + Block::POINTS));
    uint32_t index = results.index(points, chunk.point(base));
    Block::synchronise();

    int staged = min(chunk.end - base, (uint32_t)Block::POINTS);
    for (int first = 0; first < staged;) {
      auto group = block.template group<window.GROUP>(points, first, staged);
      if (group.key != window.key) window.move_to(group.key);
      window.sum(block, first, group);
      first += group.size;
    }
    Block::synchronise();

    if (threadIdx.x >= staged) continue;
    Complex<T> value = block.partial[0][threadIdx.x];
#pragma unroll
    for (int warp = 1; warp < Block::WARPS; warp++)
      value = value + block.partial[warp][threadIdx.x];
    results.store(points, chunk.values_offset, index, value);
  }
}

// The point and the vector of a thread, in a launch of `blocks` blocks a vector.
struct Item {
  uint32_t vector, point;
  __device__ explicit Item(uint32_t blocks)
      : vector(blockIdx.x / blocks),
        point((blockIdx.x - vector * blocks) * ITEM_THREADS + threadIdx.x) {}
};

template <class Kernel, class... Arguments>
cudaError_t launch_points(Kernel kernel, const tile_points &points, int64_t vectors,
                          cudaStream_t stream, const Arguments &...arguments) {
  auto blocks = (uint32_t)blocks_for(points.tiling.count, ITEM_THREADS);
  return launch(kernel, blocks * vectors, ITEM_THREADS, 0, stream, points, blocks, arguments...);
}

template <class T, int PAIRS>
__global__ void __launch_bounds__(ITEM_THREADS)
    interpolate_line(const __grid_constant__ tile_points points, uint32_t blocks,
                     const __grid_constant__ Weights<T, PAIRS> kernel,
                     const Complex<T> *__restrict__ grid, Results<T> results) {
  const tiling &tiles = points.tiling;
  Item item(blocks);
  if (item.point >= tiles.count) return;
  Place<T> place = static_cast<const Place<T> *>(points.places)[item.point];
  int cell = place_cell<T>(place), cells = tiles.cells[0];
  int first = key_origin<1>(tiles, points.keys[item.point]).x + cell / TILE_CELLS * tiles.bin[0] +
              cell % TILE_CELLS;
  uint32_t index = results.index(points, item.point);
  T weights[2 * PAIRS];
  kernel.evaluate(place_offset<T>(place), weights);

  grid += (int64_t)item.vector * cells;
  Complex<T> value = {};
  if (first + 2 * PAIRS <= cells) {
#pragma unroll
    for (int i = 0; i < 2 * PAIRS; i++) value = value + grid[first + i] * weights[i];
  } else {
#pragma unroll
    for (int i = 0; i < 2 * PAIRS; i++) value = value + grid[wrap(first + i, cells)] * weights[i];
  }
  results.store(points, (int64_t)item.vector * tiles.count, index, value);
}

template <class T>
__global__ void __launch_bounds__(ITEM_THREADS)
    unsort(const __grid_constant__ tile_points points, uint32_t blocks, const uint32_t *rank,
           const Complex<T> *sorted, Results<T> results) {
  Item item(blocks);
  if (item.point >= points.tiling.count) return;
  int64_t offset = (int64_t)item.vector * points.tiling.count;
  results.store(points, offset, item.point, sorted[offset + rank[item.point]]);
}

} // namespace

cudaError_t tiles_interpolate(const tile_points *points, const nufft_kernel *kernel,
                              const stage_arguments *arguments, const uint32_t *rank,
                              cudaStream_t stream) {
  return with_tiling(points->tiling, [&](auto real, auto dim, auto pairs) {
    using T = decltype(real);
    constexpr int DIM = decltype(dim)::value, PAIRS = decltype(pairs)::value;
    const auto *grid = static_cast<const Complex<T> *>(arguments->grid);
    auto *scratch = static_cast<Complex<T> *>(arguments->scratch);
    Results<T> finished = {static_cast<Complex<T> *>(arguments->values), false, arguments->sign};
    Results<T> first = rank ? Results<T>{scratch, true, 0} : finished;
    int64_t vectors = arguments->vectors;
    cudaError_t result;
    if constexpr (DIM == 1)
      result = launch_points(interpolate_line<T, PAIRS>, *points, vectors, stream,
                             Weights<T, PAIRS>(*kernel, 1), grid, first);
    else
      result = launch_chunks<Shared<T, DIM, PAIRS>>(
          interpolate<T, DIM, PAIRS>, *points, vectors, stream,
          Weights<T, PAIRS>(*kernel, Mma<T>::GAIN), grid, first);
    if (result || !rank) return result;
    return launch_points(unsort<T>, *points, vectors, stream, rank, scratch, finished);
  });
}
