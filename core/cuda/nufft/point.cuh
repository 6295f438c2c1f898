// One point on the GPU: its key and cell offsets (see tiles.h), its kernel weights and its factor.
#pragma once

#include "core/cuda/nufft/tiles.h"
#include "core/cuda/runtime/common.cuh"

template <class T> using CellOffset = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <class T, int DIM> struct alignas(sizeof(T) * (DIM == 2 ? 2 : 1)) CellOffsets {
  CellOffset<T> axis[DIM];
};

template <class T> constexpr int FRACTION_BITS = 8 * sizeof(T) - CELL_OFFSET_CELL_BITS;

template <class T> __device__ CellOffset<T> pack_cell_offset(int cell, double fraction) {
  constexpr CellOffset<T> ONE = CellOffset<T>(1) << FRACTION_BITS<T>;
  return CellOffset<T>(cell) * ONE + min(CellOffset<T>(__double2ull_rn(fraction * ONE)), ONE - 1);
}

template <class T> __device__ int packed_cell(CellOffset<T> cell_offset) {
  return cell_offset >> FRACTION_BITS<T>;
}

// 1 - 2 fraction. Flipping the top bit centres the fraction, so that rounding treats both ends of
// the cell alike.
template <class T> __device__ T packed_offset(CellOffset<T> cell_offset) {
  constexpr CellOffset<T> TOP = CellOffset<T>(1) << (8 * sizeof(T) - 1);
  return T(std::make_signed_t<CellOffset<T>>((cell_offset << CELL_OFFSET_CELL_BITS) ^ TOP)) *
         (-1 / T(TOP));
}

__device__ inline int key_plane(const tiling &tiling, uint32_t key) {
  return key & tiling.plane_mask;
}

// In 1D or 2D.
__device__ inline uint32_t key_without_sort_window(const tiling &tiling, uint32_t key) {
  return key & ((1U << (tiling.x_bits + tiling.y_bits)) - 1);
}

// Where the arrays hold the point that is visited at this turn.
template <bool IN_SECOND_ORDER>
__device__ uint32_t position_at(const tile_points &points, uint32_t turn) {
  return IN_SECOND_ORDER ? points.second_order[turn] : turn;
}

// The first cell of a key's tile; in 3D, of its column within the slab.
template <int DIM> __device__ int3 key_origin(const tiling &tiling, uint32_t key) {
  auto take = [&key](int bits) {
    int field = key & ((1U << bits) - 1);
    key >>= bits;
    return field;
  };
  int3 origin = {};
  if (DIM == 3) take(tiling.plane_bits);
  origin.x = take(tiling.x_bits) * tiling.bin[0] * (DIM == 1 ? TILE_BINS_1D : 1);
  if (DIM > 1) origin.y = take(tiling.y_bits) * tiling.bin[1];
  if (DIM == 3) origin.z = take(tiling.slab_bits) << tiling.plane_bits;
  return origin;
}

// The first cell of a point's kernel.
template <class T, int DIM>
__device__ int3 first_cell(const tiling &tiling, uint32_t key,
                           const CellOffsets<T, DIM> &cell_offsets) {
  int3 first = key_origin<DIM>(tiling, key);
  int x = packed_cell<T>(cell_offsets.axis[0]);
  first.x += DIM == 1 ? x / TILE_CELLS * tiling.bin[0] + x % TILE_CELLS : x;
  if (DIM > 1) first.y += packed_cell<T>(cell_offsets.axis[DIM > 1]);
  if (DIM > 2) first.z += key_plane(tiling, key);
  return first;
}

// The polynomials of kernel.h, for widths 2 PAIRS and 2 PAIRS - 1. They are evaluated by Horner's
// rule. As a kernel parameter, their coefficients are operands in constant memory.
template <class T, int PAIRS> struct Weights {
  struct Term {
    T even, odd;
  } terms[PAIRS][PAIRS + 1];

  Weights(const nufft_kernel &kernel, double gain) {
    for (int i = 0; i < PAIRS; i++)
      for (int k = 0; k <= PAIRS; k++)
        terms[i][k] = {T(gain * kernel.even[i][k]), T(gain * kernel.odd[i][k])};
  }

  // Calls use(axis, i, weight of cell i, weight of cell width - 1 - i). Three axes in double
  // precision stay a loop, which spares the registers that hold the planes.
  template <int AXES, class Use>
  __device__ void evaluate(const CellOffset<T> (&cell_offsets)[AXES], Use use) const {
    T u[AXES], square[AXES];
#pragma unroll
    for (int axis = 0; axis < AXES; axis++) {
      u[axis] = packed_offset<T>(cell_offsets[axis]);
      square[axis] = u[axis] * u[axis];
    }
#pragma unroll(sizeof(T) == 8 && AXES == 3 ? 1 : PAIRS)
    for (int i = 0; i < PAIRS; i++)
#pragma unroll
      for (int axis = 0; axis < AXES; axis++) {
        Term sum = terms[i][PAIRS];
#pragma unroll
        for (int k = PAIRS - 1; k >= 0; k--)
          sum = {sum.even * square[axis] + terms[i][k].even,
                 sum.odd * square[axis] + terms[i][k].odd};
        use(axis, i, sum.even + u[axis] * sum.odd, sum.even - u[axis] * sum.odd);
      }
  }
};

// Multiplies a value by the factor of the caller's point `index`.
template <class T>
__device__ Complex<T> apply_factor(const tile_points &points, uint32_t index, int sign,
                                   Complex<T> value) {
  if (points.factor_reals == 0) return value;
  if (points.factor_reals == 1) return value * static_cast<const T *>(points.factors)[index];
  Complex<T> factor = static_cast<const Complex<T> *>(points.factors)[index];
  return value * Complex<T>{factor.re, sign < 0 ? -factor.im : factor.im};
}

// Real data has no factors.
template <class T> __device__ T apply_factor(const tile_points &, uint32_t, int, T value) {
  return value;
}

// Calls `use` with the tiling's pairs of cells as a type.
template <class T, class Use> cudaError_t with_pairs(const tiling &tiling, Use use) {
  constexpr int WIDEST = sizeof(T) == 4 ? KERNEL_MAX_WIDTH_SINGLE : KERNEL_MAX_WIDTH;
  return with_constant<(KERNEL_MIN_WIDTH + 1) / 2, WIDEST / 2>((tiling.width + 1) / 2, use);
}
