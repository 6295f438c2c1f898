// What spreading and interpolation share: a block's walk through its chunk of sorted points.
//
// The block stages a batch of points in shared memory, one a thread. Each of its warps then goes
// through the batch in groups that share a tile, and multiplies on the tensor cores. In 3D a window
// of planes slides up the column with the points, and the warps own its planes in rotation. In 1D
// and 2D a block is one warp, with one plane.
//
// Weights are staged as table[row][point], between rows of zeros. A reader shifts them to their
// place in the tile by its choice of row, so the zeros are written only once.
#pragma once

#include "core/cuda/mma.cuh"
#include "core/cuda/point.cuh"

// SKEW, the table's row length modulo 32, spreads the rows that a warp reads over the banks.
template <class T, int DIM, int PAIRS, int SKEW> struct Batch {
  static constexpr bool SINGLE = sizeof(T) == 4;
  // A warp's planes fill its registers: 16 reals a lane each. The window has planes to spare
  // beyond the width, so that a group can take points from several.
  static constexpr int WARPS = DIM < 3 ? 1 : SINGLE ? 2 : 4;
  static constexpr int SLOTS = DIM < 3 ? 1 : SINGLE ? PAIRS + 1 : PAIRS < 8 ? PAIRS / 2 + 1 : 4;
  static constexpr int PLANES = WARPS * SLOTS, POINTS = 32 * WARPS;

  static constexpr int STRIDE = POINTS + SKEW, LEAD = PAIRS == 2 ? 11 : TILE_CELLS + 1 - 2 * PAIRS;
  static constexpr int ROWS = LEAD + (DIM == 3 ? 2 * TILE_CELLS + PLANES : DIM * TILE_CELLS);

  T table[ROWS * STRIDE];
  uint32_t keys[POINTS];
  // Where the tile's first cell falls in the table for x and y: the point's column, less its first
  // cell in rows. In 1D, y is the point's bin.
  short2 starts[POINTS];

  struct Point {
    uint32_t key;
    Places<T, DIM> places;
  };

  static __device__ Point load(const tile_points &points, uint32_t index) {
    return {points.keys[index], static_cast<const Places<T, DIM> *>(points.places)[index]};
  }

  static __device__ void synchronise() {
    if (WARPS > 1)
      __syncthreads();
    else
      __syncwarp();
  }

  __device__ void clear() {
    static_assert(sizeof table % sizeof(uint4) == 0);
#pragma unroll
    for (int i = 0; i < (int)(sizeof table / sizeof(uint4)); i += POINTS)
      if (i + threadIdx.x < sizeof table / sizeof(uint4))
        reinterpret_cast<uint4 *>(table)[i + threadIdx.x] = {};
  }

  __device__ const T *rows(int axis, int row) const {
    return table + (LEAD + axis * TILE_CELLS + row) * STRIDE;
  }

  __device__ void stage(const Weights<T, PAIRS> &kernel, const Point &point) {
    int column = threadIdx.x;
#pragma unroll
    for (int axis = 0; axis < DIM; axis++) {
      T weights[2 * PAIRS];
      kernel.evaluate(place_offset<T>(point.places.axis[axis]), weights);
#pragma unroll
      for (int i = 0; i < 2 * PAIRS; i++)
        table[(LEAD + axis * TILE_CELLS + i) * STRIDE + column] = weights[i];
    }
    keys[column] = point.key;
    int x = place_cell<T>(point.places.axis[0]), y = place_cell<T>(point.places.axis[DIM > 1]);
    starts[column] = DIM == 1 ? make_short2(column - x % TILE_CELLS * STRIDE, x / TILE_CELLS)
                              : make_short2(column - x * STRIDE, column - y * STRIDE);
  }

  // Up to MOST points from `first` that share a column and fit the window.
  struct Group {
    int size;
    uint32_t key;  // of its first point
    int end_plane; // just past the last plane that it touches
  };

  template <int MOST>
  __device__ Group group(const tile_points &points, int first, int staged) const {
    int index = first + threadIdx.x % MOST;
    uint32_t head = keys[first], key = keys[min(index, POINTS - 1)];
    bool fits = key == head;
    if (DIM == 3 && points.order)
      fits = key - head <= PLANES - points.tiling.width &&
             (key ^ head) >> points.tiling.plane_bits == 0;
    int size = __ffs(__ballot_sync(ALL_LANES, !fits || index >= staged) | 1U << MOST) - 1;
    if (DIM < 3) return {size, head, 1};
    return {size, head, key_plane(points.tiling, keys[first + size - 1]) + points.tiling.width};
  }

  // The plane that one of this warp's slots holds, once the window starts at a key.
  static __device__ int slot_plane(const tiling &tiling, int slot, uint32_t key) {
    if (DIM < 3) return 0;
    unsigned lowest = key_plane(tiling, key), rotation = slot * WARPS + threadIdx.x / 32;
    return lowest + PLANES - 1 - (lowest + PLANES - 1 - rotation) % PLANES;
  }

  static __device__ bool same_column(const tiling &tiling, uint32_t a, uint32_t b) {
    return (DIM < 3 ? a ^ b : (a ^ b) >> tiling.plane_bits) == 0;
  }
};

// A block's share of a launch: one chunk of the points, for one vector.
struct Chunk {
  uint32_t begin, end;
  int64_t values_offset, grid_offset;

  __device__ explicit Chunk(const tile_points &points, uint32_t chunks) {
    uint32_t vector = blockIdx.x / chunks;
    const int32_t *cells = points.tiling.cells;
    begin = (blockIdx.x - vector * chunks) * points.chunk;
    end = min(begin + points.chunk, points.tiling.count);
    values_offset = (int64_t)vector * points.tiling.count;
    grid_offset = (int64_t)vector * cells[0] * cells[1] * cells[2];
  }

  // This thread's point in the batch at `base`. Threads past the end repeat the last one.
  __device__ uint32_t point(uint32_t base) const { return min(base + threadIdx.x, end - 1); }
};

// Where a plane of the column at `origin` starts in the grid.
template <int DIM> __device__ int64_t plane_offset(const tiling &tiling, int3 origin, int plane) {
  if (DIM < 3) return 0;
  return (int64_t)wrap(origin.z + plane, tiling.cells[2]) * tiling.cells[0] * tiling.cells[1];
}

template <class Shared, class Kernel, class... Arguments>
cudaError_t launch_chunks(Kernel kernel, const tile_points &points, int64_t vectors,
                          cudaStream_t stream, const Arguments &...arguments) {
  static_assert(sizeof(Shared) <= 64 << 10, "the most that sm_75 allows");
  auto chunks = (uint32_t)blocks_for(points.tiling.count, points.chunk);
  cudaError_t result = allow_shared_bytes(kernel, sizeof(Shared));
  if (result) return result;
  return launch(kernel, chunks * vectors, Shared::POINTS, sizeof(Shared), stream, points, chunks,
                arguments...);
}
