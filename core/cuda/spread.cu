// Spreading as matrix products whose inner dimension is the points (see batch.cuh for the walk):
//
//   plane[x][y, part] += sum over p of (kx[p][x] kz[p]) (ky[p][y] c[p][part])
//
// A plane stays in registers until the points move on, and is then added to the grid atomically,
// whole cache lines at a time. In 1D, ky selects the point's bin among the tile's four.
//
// 3D is bound by the tensor cores and by issuing instructions; 1D and 2D mostly by the random
// gather of the strengths, which is why each is fetched a batch ahead.
#include "core/cuda/batch.cuh"

namespace {

template <class T, int DIM, int PAIRS> struct Shared : Batch<T, DIM, PAIRS, 4> {
  Complex<T> strengths[Batch<T, DIM, PAIRS, 4>::POINTS];
};

// Which cells a lane's rows and columns stand for. They are chosen so that its four sums are two
// whole neighbouring cells in single precision, and so that each atomic instruction fills two cache
// lines in double. The swap in the upper lanes keeps the table's rows in different banks.
template <class T> struct Lane {
  static constexpr bool SINGLE = sizeof(T) == 4;
  int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;

  __device__ int top() const { return SINGLE ? 2 * g + g / 4 : g; }
  __device__ int bottom() const { return SINGLE ? top() ^ 1 : g + 8; }
  __device__ int y() const { return SINGLE ? g / 2 : g / 4 + 2 * (g % 2); }
  __device__ int part() const { return SINGLE ? g % 2 : g / 2 % 2; }
};

template <int DIM>
__device__ uint32_t cell_offset(const tiling &tiling, int3 origin, int x, int y) {
  if (DIM == 1) return wrap(origin.x + y * tiling.bin[0] + x, tiling.cells[0]);
  return (uint32_t)wrap(origin.y + y, tiling.cells[1]) * tiling.cells[0] +
         wrap(origin.x + x, tiling.cells[0]);
}

// Adds the four rows of cells from `y`, skipping zeros, which sparse points leave many of.
template <int DIM>
__device__ void add_to_grid(const float (&sums)[4], void *grid, int64_t plane, bool wide,
                            const tiling &tiling, int3 origin, int y) {
  Lane<float> lane;
  if (sums[0] == 0 && sums[1] == 0 && sums[2] == 0 && sums[3] == 0) return;
  int64_t cell = plane + cell_offset<DIM>(tiling, origin, 2 * lane.g, y + lane.t);
  float pair[4];
#pragma unroll
  for (int i = 0; i < 4; i++) pair[i] = lane.g < 4 ? sums[i] : sums[i ^ 2];
  if (wide) {
#pragma unroll
    for (int i = 0; i < 4; i++) atomicAdd(static_cast<double *>(grid) + 2 * cell + i, pair[i]);
    return;
  }
  float *reals = static_cast<float *>(grid) + 2 * cell;
#if __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float4 *>(reals), make_float4(pair[0], pair[1], pair[2], pair[3]));
#else
#pragma unroll
  for (int i = 0; i < 4; i++) atomicAdd(reals + i, pair[i]);
#endif
}

template <int DIM>
__device__ void add_to_grid(const double (&sums)[4], void *grid, int64_t plane, bool,
                            const tiling &tiling, int3 origin, int y) {
  Lane<double> lane;
  double *reals = static_cast<double *>(grid) + 2 * plane + lane.t % 2;
#pragma unroll
  for (int i = 0; i < 4; i++) {
    int64_t cell =
        cell_offset<DIM>(tiling, origin, lane.g + 8 * (i / 2), y + lane.t / 2 + 2 * (i % 2));
    if (sums[i] != 0) atomicAdd(reals + 2 * cell, sums[i]);
  }
}

// This warp's planes of the window.
template <class T, int DIM, int PAIRS> struct Window {
  using Block = Shared<T, DIM, PAIRS>;
  using Operand = typename Mma<T>::Operand;
  static constexpr int SLOTS = Block::SLOTS, STRIPS = DIM == 1 ? 1 : 4, VALUES = Mma<T>::VALUES;

  const tiling &tiles;
  void *grid;
  int64_t grid_offset;
  bool wide;
  T sums[SLOTS][STRIPS][4] = {};
  int planes[SLOTS] = {};
  unsigned filled = 0; // a bit for each slot that holds something
  uint32_t key = 0;

  __device__ void flush(int slot) {
    if (!(filled >> slot & 1)) return;
    filled ^= 1U << slot;
    int3 origin = key_origin<DIM>(tiles, key);
    int64_t plane = grid_offset + plane_offset<DIM>(tiles, origin, planes[slot]);
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
      add_to_grid<DIM>(sums[slot][strip], grid, plane, wide, tiles, origin, 4 * strip);
#pragma unroll
      for (int i = 0; i < 4; i++) sums[slot][strip][i] = 0;
    }
  }

  __device__ void move_to(uint32_t to, bool leaving) {
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      int plane = Block::slot_plane(tiles, slot, to);
      if (leaving || plane != planes[slot]) flush(slot);
      planes[slot] = plane;
    }
    key = to;
  }

  __device__ void add(const Block &block, int first, typename Block::Group group) {
    Lane<T> lane;
    T strengths[VALUES], top[VALUES], bottom[VALUES], across[STRIPS][VALUES];
    int z_starts[VALUES];
#pragma unroll
    for (int j = 0; j < VALUES; j++) {
      bool inside = lane.t + 4 * j < group.size;
      int point = first + (inside ? lane.t + 4 * j : 0);
      short2 start = block.starts[point];
      T strength = (&block.strengths[point].re)[lane.part()];
      strengths[j] = inside && (DIM > 1 || start.y == lane.y()) ? strength : 0;
      top[j] = block.rows(0, lane.top())[start.x];
      bottom[j] = block.rows(0, lane.bottom())[start.x];
#pragma unroll
      for (int strip = 0; strip < STRIPS; strip++)
        across[strip][j] = DIM == 1 ? 1 : block.rows(1, 4 * strip + lane.y())[start.y];
      if (DIM == 3) z_starts[j] = point - key_plane(tiles, block.keys[point]) * Block::STRIDE;
    }

    typename Mma<T>::template Scale<DIM> scale(strengths);
    Operand columns[STRIPS];
#pragma unroll
    for (int strip = 0; strip < STRIPS; strip++) {
#pragma unroll
      for (int j = 0; j < VALUES; j++) across[strip][j] *= strengths[j] * scale.up;
      columns[strip] = Operand(across[strip]);
    }

#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      if (DIM == 3 && planes[slot] >= group.end_plane) continue;
      filled |= 1U << slot;
      T upper[VALUES], lower[VALUES];
#pragma unroll
      for (int j = 0; j < VALUES; j++) {
        T depth = DIM == 3 ? block.rows(2, planes[slot])[z_starts[j]] : 1;
        upper[j] = top[j] * depth;
        lower[j] = bottom[j] * depth;
      }
      Operand upper_row(upper), lower_row(lower);
#pragma unroll
      for (int strip = 0; strip < STRIPS; strip++)
        Mma<T>::add_scaled(sums[slot][strip], upper_row, lower_row, columns[strip], scale.down);
    }
  }
};

template <class T, int DIM, int PAIRS>
__global__ void __launch_bounds__(Shared<T, DIM, PAIRS>::POINTS)
    spread(const __grid_constant__ tile_points points, uint32_t chunks,
           const __grid_constant__ Weights<T, PAIRS> kernel, const Complex<T> *values, int sign,
           void *grid, bool wide) {
  using Block = Shared<T, DIM, PAIRS>;
  extern __shared__ uint4 shared[];
  Block &block = *reinterpret_cast<Block *>(shared);
  Chunk chunk(points, chunks);
  values += chunk.values_offset;

  auto source = [&](uint32_t base) {
    return points.order ? points.order[chunk.point(base)] : chunk.point(base);
  };
  uint32_t index = source(chunk.begin), next_index = source(chunk.begin + Block::POINTS);
  auto point = Block::load(points, chunk.point(chunk.begin));
  Complex<T> value = values[index];
  block.clear();

  Window<T, DIM, PAIRS> window = {points.tiling, grid, chunk.grid_offset, wide};
  window.move_to(0, false);
  for (uint32_t base = chunk.begin; base < chunk.end; base += Block::POINTS) {
    Block::synchronise();
    block.stage(kernel, point);
    block.strengths[threadIdx.x] = apply_factor(points, index, sign, value);
    index = next_index;
    value = values[index];
    point = Block::load(points, chunk.point(base + Block::POINTS));
    next_index = source(base + 2 * Block::POINTS);
    Block::synchronise();

    int staged = min(chunk.end - base, (uint32_t)Block::POINTS);
    for (int first = 0; first < staged;) {
      auto group = block.template group<Mma<T>::DEPTH>(points, first, staged);
      if (group.key != window.key)
        window.move_to(group.key, !Block::same_column(points.tiling, group.key, window.key));
      window.add(block, first, group);
      first += group.size;
    }
  }
  window.move_to(0, true);
}

__global__ void narrow(const Complex<double> *wide, Complex<float> *grid, int64_t cells) {
  int64_t cell = item_index();
  if (cell < cells) grid[cell] = {(float)wide[cell].re, (float)wide[cell].im};
}

} // namespace

cudaError_t tiles_spread(const tile_points *points, const nufft_kernel *kernel,
                         const stage_arguments *arguments, bool wide, cudaStream_t stream) {
  return with_tiling(points->tiling, [&](auto real, auto dim, auto pairs) {
    using T = decltype(real);
    constexpr int DIM = decltype(dim)::value, PAIRS = decltype(pairs)::value;
    return launch_chunks<Shared<T, DIM, PAIRS>>(spread<T, DIM, PAIRS>, *points, arguments->vectors,
                                                stream, Weights<T, PAIRS>(*kernel, Mma<T>::GAIN),
                                                static_cast<const Complex<T> *>(arguments->values),
                                                arguments->sign, arguments->grid, wide);
  });
}

cudaError_t tiles_narrow(const void *wide_grid, void *grid, int64_t cells, cudaStream_t stream) {
  return launch_items(narrow, cells, stream, static_cast<const Complex<double> *>(wide_grid),
                      static_cast<Complex<float> *>(grid), cells);
}
