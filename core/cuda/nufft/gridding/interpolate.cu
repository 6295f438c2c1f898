// Interpolation, the transpose of spreading (see batch.cuh for the walk). For 16 points at a time,
// the tensor cores sum over x against a plane held in registers:
//
//   row[p][y, part] = sum over x of kx[p][x] plane[x][y, part]
//
// and ordinary arithmetic sums that over y and z. In 1D, or where a kernel or a few points would
// use little of a tile, each thread instead reads its own point's cells, which L1 mostly holds.
//
// On a packed grid a plane is real, and the columns are its rows alone.
//
// 3D is bound by the tensor cores; 1D and 2D mostly by returning results to the caller's order.
#include "core/cuda/nufft/gridding/batch.cuh"
#include "core/cuda/nufft/gridding/gridding.cuh"

namespace {

template <class F> struct Shared : Batch<F, F::SINGLE ? 8 : 4> {
  Complex<typename F::T> partial[F::VECTORS][F::WARPS][F::POINTS];
};

// Where results go: to their position in sorted order if `sorted`, else finished, to the caller's.
template <class T, bool REAL> struct Results {
  using V = Value<T, REAL>;
  V *values;
  bool sorted;
  int sign;
  value_scales scales;

  __device__ uint32_t index(const tile_points &points, uint32_t point) const {
    return sorted ? point : points.order[point];
  }

  __device__ void store(const tile_points &points, uint32_t vector, uint32_t index, V value,
                        T scaling) const {
    values[(int64_t)vector * points.tiling.count + index] =
        sorted ? value : apply_factor(points, index, sign, value) * scaling;
  }

  __device__ void store(const tile_points &points, uint32_t vector, uint32_t index, V value) const {
    store(points, vector, index, value, T(scaling_factor(scales, sizeof(T) == 4, vector, true)));
  }
};

// A real value is the sum of its two parts.
template <bool REAL, class T> __device__ Value<T, REAL> value_of(Complex<T> parts) {
  if constexpr (REAL)
    return parts.re + parts.im;
  else
    return parts;
}

// This warp's part of the plane ring. Lane 4 g + t supplies one part of cells t, t + 4, ... in
// every fourth row, and gets the sums of rows t, t + 4, ... for points g and g + 8. Of real planes
// it supplies every eighth row, and gets rows 2 t and 2 t + 1 in each eight, as the two parts.
template <class F> struct PlaneRing {
  using T = typename F::T;
  using Block = Shared<F>;
  using Operand = typename Mma<T>::Operand;
  static constexpr int DIM = F::DIM, VALUES = Mma<T>::VALUES, STEPS = 4 / VALUES;
  static constexpr int LAYERS = F::LAYERS, STRIPS = F::REAL ? 2 : 4, REALS = 4 * STRIPS * LAYERS;

  Cursor<F> cursor;
  int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  Operand cells[F::VECTORS][F::SLOTS][LAYERS][STEPS][STRIPS];
  T scales[F::VECTORS][F::SLOTS];
  int loaded_end = 0; // the ring's planes below this are in registers

  __device__ void load(const Pass &pass, const Complex<T> *grid, int64_t grid_cells) {
    if (pass.end_plane <= loaded_end) return;
#pragma unroll
    for (int slot = 0; slot < F::SLOTS; slot++)
      if (DIM < 3 || (unsigned)(cursor.planes[slot] - loaded_end) < pass.end_plane - loaded_end)
        load(slot, grid, grid_cells);
    loaded_end = pass.end_plane;
  }

  __device__ void load(int slot, const Complex<T> *grid, int64_t grid_cells) {
    const tiling &tiles = cursor.tiles;
    grid += cursor.plane_offset(cursor.planes[slot]);
    T reals[F::VECTORS][REALS];
#pragma unroll
    for (int vector = 0; vector < F::VECTORS; vector++, grid += grid_cells) {
      auto *parts = settled(reinterpret_cast<const T(*)[2]>(&grid->re + (LAYERS > 1 ? 0 : g % 2)));
#pragma unroll
      for (int i = 0; i < 4 * STRIPS; i++) {
        int row = LAYERS > 1 ? i / 4 * 8 + g : i / 4 * 4 + g / 2;
        const T(&cell)[2] = parts[wrap(cursor.first_row() + row, tiles.cells[1]) * tiles.cells[0] +
                                  wrap(cursor.origin.x + i % 4 * 4 + t, tiles.cells[0])];
        if constexpr (LAYERS > 1) {
          Complex<T> both = reinterpret_cast<const Complex<T> &>(cell);
          reals[vector][i] = both.re;
          reals[vector][i + REALS / 2] = both.im;
        } else {
          reals[vector][i] = cell[0];
        }
      }
    }
#pragma unroll
    for (int vector = 0; vector < F::VECTORS; vector++) {
      typename Mma<T>::template Scale<DIM> scale(reals[vector]);
      scales[vector][slot] = scale.down;
#pragma unroll
      for (int i = 0; i < REALS; i++) reals[vector][i] *= scale.up;
#pragma unroll
      for (int i = 0; i < REALS; i += VALUES)
        cells[vector][slot][i / 4 / STRIPS][i % 4 / VALUES][i / 4 % STRIPS] =
            Operand(reals[vector] + i);
    }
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

  __device__ void sum(Block &block, const Pass &pass) {
    T along[2][STEPS][VALUES];
    int xs[2], ys[2], zs[2], column = pass.group + g;
#pragma unroll
    for (int row = 0; row < 2; row++) {
      uint32_t shift = block.shifts[column + 8 * row];
      if (DIM == 3 && !pass.holds(g + 8 * row)) shift = Block::idle_shift(pass);
      xs[row] = Block::template shifted<0>(Block::start(0, t, column), shift);
      ys[row] = Block::template shifted<1>(Block::start(0, F::REAL ? 2 * t : t, column), shift);
      zs[row] = Block::template shifted<2>(Block::start(2, 0, column), shift);
    }
    // The weight in z joins whichever side is cheaper. In single precision that is the sums, since
    // an operand would have to be split again, and each plane has its own scale.
    constexpr bool DEPTH_FIRST = DIM == 3 && !F::SINGLE;
    Operand plain[2][STEPS];
    T results[F::VECTORS];

#pragma unroll
    for (int vector = 0; vector < F::VECTORS; vector++) {
      T rows[STRIPS][4] = {};
#pragma unroll
      for (int i = 0; i < STEPS * F::SLOTS; i++) {
        int step = i / F::SLOTS, slot = i % F::SLOTS;
        if (slot == 0 && vector == 0) {
#pragma unroll
          for (int j = 0; j < 2 * VALUES; j++)
            along[j % 2][step][j / 2] =
                block.weight(xs[j % 2], 4 * (step * VALUES + j / 2), 8 * (j % 2));
#pragma unroll
          for (int row = 0; row < 2; row++) plain[row][step] = Operand(along[row][step]);
        }
        if (DIM == 3 && cursor.planes[slot] >= pass.end_plane) continue;
#pragma unroll
        for (int layer = 0; layer < LAYERS; layer++) {
          T depth[2];
#pragma unroll
          for (int row = 0; row < 2; row++)
            depth[row] = DIM == 3 ? block.weight(zs[row], cursor.planes[slot] + layer, 8 * row) : 1;
          const Operand(&plane)[STRIPS] = cells[vector][slot][layer][step];
          if constexpr (DEPTH_FIRST)
            Mma<T>::add(rows, product<T>(along[0][step], {depth[0], depth[0]}),
                        product<T>(along[1][step], {depth[1], depth[1]}), plane);
          else if constexpr (DIM == 3)
            Mma<T>::add_scaled(rows, plain[0][step], plain[1][step], plane,
                               depth[0] * scales[vector][slot], depth[1] * scales[vector][slot]);
          else
            Mma<T>::add(rows, plain[0][step], plain[1][step], plane);
        }
      }
      T totals[2][2];
#pragma unroll
      for (int i = 0; i < 4 * STRIPS; i++) {
        int strip = i / 4, row = i / 2 % 2, y = F::REAL ? 8 * strip + i % 2 : 4 * strip;
        T term = rows[strip][i % 4] * block.weight(ys[row], TILE_CELLS + y, 8 * row);
        totals[row][i % 2] = strip ? totals[row][i % 2] + term : term;
      }
      results[vector] = reduce(totals) * (DIM < 3 && F::SINGLE ? scales[vector][0] : 1);
    }
    int member = g + 8 * (t / 2);
#pragma unroll
    for (int vector = 0; vector < F::VECTORS; vector++)
      if (pass.holds(member))
        (&block.partial[vector][threadIdx.x / 32][pass.group + member].re)[t % 2] = results[vector];
  }
};

template <class F>
__global__ void __launch_bounds__(F::POINTS, F::resident(F::SINGLE ? 64 : 72))
    interpolate(const __grid_constant__ tile_points points, Share share,
                const __grid_constant__ Weights<typename F::T, F::PAIRS> kernel,
                const Complex<typename F::T> *grid, Results<typename F::T, F::REAL> results) {
  using Block = Shared<F>;
  extern __shared__ uint4 shared[];
  Block &block = *reinterpret_cast<Block *>(shared);
  const tiling &tiles = points.tiling;
  Chunk chunk(points, share, F::VECTORS);
  grid += chunk.vector * share.grid_cells;
  auto locate = [&](uint32_t base) {
    return position_at<F::IN_SECOND_ORDER>(points, chunk.point(base));
  };
  PlaneRing<F> ring = {{tiles, points.keys[position_at<F::IN_SECOND_ORDER>(points, chunk.begin)]}};
  auto point = Block::load(points, locate(chunk.begin));
  block.clear();
  Block::synchronise();
  await_earlier_kernels();
  // A stack has no register to spare for these, and reads them again for each batch.
  WarpScales<typename F::T, F::VECTORS> scaling;
  if constexpr (F::VECTORS == 1) scaling = {results.scales, chunk.vector};

  for (uint32_t base = chunk.begin; base < chunk.end; base += F::POINTS) {
    // Double precision in 3D has no registers to spare for fetching ahead, and little need.
    constexpr bool AHEAD = F::SINGLE || F::DIM < 3;
    if (!AHEAD) point = Block::load(points, chunk.point(base));
    block.stage(tiles, kernel, point);
    if (AHEAD) point = Block::load(points, locate(base + F::POINTS));
    uint32_t index = results.index(points, locate(base));
    Block::synchronise();

    int staged = min(chunk.end - base, (uint32_t)F::POINTS);
    auto retire = [&](int, bool leaving) { ring.loaded_end = leaving ? 0 : ring.loaded_end; };
    block.walk(ring.cursor, staged, retire, [&](const Pass &pass) {
      ring.load(pass, grid, share.grid_cells);
      ring.sum(block, pass);
    });
    if constexpr (F::VECTORS > 1) scaling = {results.scales, chunk.vector};
    Block::synchronise();

#pragma unroll
    for (int vector = 0; vector < F::VECTORS; vector++) {
      if (threadIdx.x >= staged) break;
      auto value = block.partial[vector][0][threadIdx.x];
#pragma unroll
      for (int warp = 1; warp < F::WARPS; warp++)
        value = value + block.partial[vector][warp][threadIdx.x];
      results.store(points, chunk.vector + vector, index, value_of<F::REAL>(value),
                    scaling.factor(vector, true));
    }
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
                          cuda_queue queue, const Arguments &...arguments) {
  auto blocks = (uint32_t)blocks_for(points.tiling.count, ITEM_THREADS);
  return launch(kernel, blocks * vectors, ITEM_THREADS, 0, queue, points, blocks, arguments...);
}

// One point's weights along x, which stay in registers for all its rows.
template <class T, int PAIRS> struct RowWeights {
  T weights[PAIRS], mirrors[PAIRS];

  __device__ RowWeights(const Weights<T, PAIRS> &kernel, CellOffset<T> cell_offset) {
    kernel.evaluate({cell_offset}, [&](int, int i, T weight, T mirror) {
      weights[i] = weight;
      mirrors[i] = mirror;
    });
  }

  template <class Cell> __device__ auto sum(int width, Cell cell) const {
    decltype(cell(0)) total = {};
#pragma unroll
    for (int i = 0; i < PAIRS; i++) {
      total = total + cell(i) * weights[i];
      if (i < PAIRS - 1 || width % 2 == 0) total = total + cell(width - 1 - i) * mirrors[i];
    }
    return total;
  }
};

// One point's weights along y or z, for the cells of the grid from `first` on.
template <class T, int PAIRS, bool PACKED> struct CrossWeights {
  int first, count;
  alignas(PACKED ? 2 * sizeof(T) : sizeof(T)) T weights[2 * PAIRS + 2 * PACKED];

  __device__ CrossWeights(const Weights<T, PAIRS> &kernel, int width, int start,
                          CellOffset<T> cell_offset)
      : first(start >> PACKED), count(PACKED ? (start % 2 + width + 1) / 2 : width) {
    T *own = weights + (PACKED ? start % 2 : 0);
    if (PACKED) weights[0] = own[width] = 0;
    kernel.evaluate({cell_offset}, [&](int, int i, T weight, T mirror) {
      own[i] = weight;
      own[width - 1 - i] = mirror;
    });
  }

  __device__ Complex<T> weigh(int cell, Complex<T> value) const {
    if (!PACKED) return value * weights[cell];
    return {value.re * weights[2 * cell], value.im * weights[2 * cell + 1]};
  }
};

template <class T, int DIM, int PAIRS, bool REAL, bool IN_SECOND_ORDER>
__global__ void __launch_bounds__(ITEM_THREADS)
    interpolate_pointwise(const __grid_constant__ tile_points points, uint32_t blocks,
                          const __grid_constant__ Weights<T, PAIRS> kernel, const Complex<T> *grid,
                          Results<T, REAL> results) {
  using Cell = Value<T, REAL && DIM == 1>;
  const tiling &tiles = points.tiling;
  Item item(blocks);
  if (item.point >= tiles.count) return;
  uint32_t position = position_at<IN_SECOND_ORDER>(points, item.point);
  auto cell_offsets = static_cast<const CellOffsets<T, DIM> *>(points.cell_offsets)[position];
  int3 first = first_cell(tiles, points.keys[position], cell_offsets);
  uint32_t index = results.index(points, position);
  int width = tiles.width, row_cells = tiles.unpacked[0];
  const int32_t(&cells)[3] = tiles.cells;
  CrossWeights<T, PAIRS, REAL && DIM == 2> y(kernel, width, first.y, cell_offsets.axis[DIM > 1]);
  CrossWeights<T, PAIRS, REAL && DIM == 3> z(kernel, width, first.z, cell_offsets.axis[DIM - 1]);
  await_earlier_kernels();

  int64_t plane_cells = (uint32_t)cells[0] * cells[1];
  grid += item.vector * plane_cells * cells[2];
  auto sum = [&](auto column) {
    // Made here, so that in 1D the loads can start first.
    RowWeights<T, PAIRS> along(kernel, cell_offsets.axis[0]);
    auto sum_row = [&](const Complex<T> *row) {
      return along.sum(width,
                       [&](int i) { return *column(reinterpret_cast<const Cell *>(row), i); });
    };
    if constexpr (DIM == 1) {
      return sum_row(settled(grid));
    } else {
      Complex<T> total = {};
#pragma unroll 1
      for (int k = 0, depth = z.first; k < (DIM > 2 ? z.count : 1);
           k++, depth = wrap(depth + 1, cells[2])) {
        const Complex<T> *plane = settled(grid + depth * plane_cells);
        Complex<T> in_plane = {};
#pragma unroll 2
        for (int j = 0; j < y.count; j++)
          in_plane = in_plane + y.weigh(j, sum_row(plane + wrap(y.first + j, cells[1]) * cells[0]));
        total = DIM > 2 ? total + z.weigh(k, in_plane) : in_plane;
      }
      return value_of<REAL>(total);
    }
  };
  // A warp takes one path, or it would run both.
  Value<T, REAL> value =
      __all_sync(__activemask(), first.x + width <= row_cells)
          ? sum([&](const Cell *row, int i) { return row + first.x + i; })
          : sum([&](const Cell *row, int i) { return row + wrap(first.x + i, row_cells); });
  results.store(points, item.vector, index, value);
}

template <class T, bool REAL>
__global__ void __launch_bounds__(ITEM_THREADS)
    unsort(const __grid_constant__ tile_points points, uint32_t blocks, Results<T, REAL> sorted,
           Results<T, REAL> results) {
  Item item(blocks);
  if (item.point >= points.tiling.count) return;
  int64_t offset = (int64_t)item.vector * points.tiling.count;
  uint32_t position = points.rank[item.point];
  await_earlier_kernels();
  results.store(points, item.vector, item.point, sorted.values[offset + position]);
}

} // namespace

template <class T, int DIM, bool REAL>
cudaError_t interpolate_variant(const tile_points &points, const nufft_kernel &kernel,
                                const stage_arguments &arguments, cuda_queue queue) {
  return with_pairs<T>(points.tiling, [&](auto pairs) {
    using V = Value<T, REAL>;
    constexpr int PAIRS = decltype(pairs)::value;
    const auto *grid = static_cast<const Complex<T> *>(arguments.grid);
    auto *scratch = static_cast<V *>(arguments.scratch);
    Results<T, REAL> finished = {static_cast<V *>(arguments.values), false, arguments.sign,
                                 arguments.scales};
    Results<T, REAL> first = points.rank ? Results<T, REAL>{scratch, true, 0, {}} : finished;
    int64_t vectors = arguments.vectors;
    cudaError_t result = cudaErrorInvalidValue;
    if (points.pointwise)
      result =
          launch_points(points.second_order ? interpolate_pointwise<T, DIM, PAIRS, REAL, (DIM < 3)>
                                            : interpolate_pointwise<T, DIM, PAIRS, REAL, false>,
                        points, vectors, queue, Weights<T, PAIRS>(kernel, 1), grid, first);
    else if constexpr (DIM > 1)
      result = with_shares<T, DIM, PAIRS, REAL>(
          points, vectors, [&](auto form, Share share, int64_t blocks) {
            using F = decltype(form);
            return launch_chunks<Shared<F>>(interpolate<F>, blocks, queue, points, share,
                                            Weights<T, PAIRS>(kernel, Mma<T>::GAIN), grid, first);
          });
    if (result || !points.rank) return result;
    return launch_points(unsort<T, REAL>, points, vectors, queue, first, finished);
  });
}

template cudaError_t interpolate_variant<VARIANT_TYPE, VARIANT_DIM, VARIANT_REAL>(
    const tile_points &, const nufft_kernel &, const stage_arguments &, cuda_queue);
