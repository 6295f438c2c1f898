// How points are binned into tiles, and the launchers of the kernels that work on them.
//
// A tile is 16 x 16 cells. The points whose windows fit inside it form its bin, which is about
// 17 - width cells across. In 3D the tiles of a column are its planes. In 1D a tile is four bins
// in a row, of 16 cells each.
//
// Each point has a key that names its bin, and one place per axis. From the low bits up, a key
// holds: its first plane within a slab, its bin's x and y, its slab, and its window (a run of the
// caller's points, short enough for their values to stay in L2). A place is a word as wide as a
// real. Its top bits hold the first cell within the tile, and the rest is the offset in that cell.
#ifndef NUFFT_CORE_CUDA_TILES_H
#define NUFFT_CORE_CUDA_TILES_H

#include "core/cuda/queue.h"
#include "core/nufft/stages.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  TILE_CELLS = 16,
  TILE_BINS_1D = 4,
  TILE_MAX_BIN = 12,       // cells across; the weight tables have zeros for no larger shift
  TILE_MAX_PLANE_BITS = 8, // a plane's number must fit a byte
  TILE_GROUP = 16,         // points that meet the tensor cores together
  PLACE_CELL_BITS = 6,
};

// The shape of a block, as macros so that both C and templates can use them. A warp has slots for
// as many planes as fill its registers, at 16 reals a lane each. Together the warps hold more
// planes than the kernel's width, so that one pass can take points that start in several. In 2D, a
// block takes a few vectors of a stack at once, which share the weights.
#define tiles_warps(dim, single) ((dim) < 3 ? 1 : (single) ? 2 : 4)
#define tiles_slots(dim, single, pairs)                                                            \
  ((dim) < 3 ? 1 : (pairs) < 8 ? 2 * (pairs) / tiles_warps(dim, single) + 1 : 4)
#define tiles_stack(dim, single) ((dim) != 2 ? 1 : (single) ? 4 : 2)

// A window of this many points can be sorted within one block.
enum { TILE_LOCAL_SHIFT = 11 };

// Piles of up to this many points are not measured.
enum { TILE_SHORT_PILE = 256 };

typedef struct tiling {
  int dim, width;
  bool single;
  uint32_t count;
  int32_t cells[3];
  int32_t bin[2];
  int plane_bits, x_bits, y_bits, slab_bits;
  uint32_t plane_mask;
  int window_shift; // a point's window is its index shifted down by this
} tiling;

typedef struct tile_points {
  tiling tiling;
  uint32_t *keys;
  void *places;    // [count][dim]
  uint32_t *order; // the caller's index of each point
  void *factors;   // type 3, in the caller's order: `factor_reals` reals a point, 0 to 2
  int factor_reals;
  uint32_t chunk; // how many points a block takes
} tile_points;

// What setting points learns about them, on the device. It starts as all ones.
typedef struct tile_findings {
  unsigned long long fault; // axis << 32 | index, of the first invalid coordinate
  unsigned long long lowest[3], negated_highest[3]; // in tiles_ordered_bits's encoding
  unsigned long long not_pile; // the complement of the most points that share a key
} tile_findings;

// Maps doubles to integers of the same order, and back.
NUFFT_SHARED unsigned long long tiles_ordered_bits(unsigned long long bits, bool back) {
  bool negative = (bits >> 63) != back;
  return negative ? ~bits : bits ^ 1ULL << 63;
}

typedef struct tile_coordinates {
  const void *axes[3];
} tile_coordinates;

// ---- sort.cu ----

cudaError_t tiles_measure(const points_shape *shape, tile_coordinates coordinates,
                          tile_findings *findings, cudaStream_t stream);

// Folds and sorts in one launch, by windows of TILE_LOCAL_SHIFT. With no `findings`, an invalid
// coordinate only sets `*alarm` to `ticket`.
cudaError_t tiles_fold_locally(const tile_points *points, const points_layout *layout,
                               tile_coordinates coordinates, tile_findings *findings,
                               uint64_t *alarm, uint64_t ticket, cudaStream_t stream);

// Fills the arrays of `points` in the caller's order.
cudaError_t tiles_fold(const tile_points *points, const points_layout *layout,
                       tile_coordinates coordinates, tile_findings *findings, cudaStream_t stream);

// A stable sort of keys[0] and order[0] by the keys' low bits. The sorted arrays are the first of
// each pair afterwards. With no scratch, it only sets `scratch_bytes`.
cudaError_t tiles_sort(uint32_t *keys[2], uint32_t *order[2], uint32_t count, int bits,
                       void *scratch, size_t *scratch_bytes, cudaStream_t stream);

// Gathers the places into sorted order, finds the largest pile, and inverts the order if `rank` is
// not NULL.
cudaError_t tiles_arrange(const tile_points *points, const void *unsorted_places, uint32_t *rank,
                          tile_findings *findings, cudaStream_t stream);

// ---- spread.cu ----

// Fills the grid. Single precision is first summed as doubles in the scratch if `wide`.
cudaError_t tiles_spread(const tile_points *points, const nufft_kernel *kernel,
                         const stage_arguments *arguments, bool wide, cuda_queue queue);

// Whether the code that this card runs lets launches overlap. Fails if there is no code for it.
cudaError_t tiles_probe(bool *overlapping);

// ---- interpolate.cu ----

// With `rank`, results go to the scratch in sorted order and are then gathered, which is quicker
// than scattering them.
cudaError_t tiles_interpolate(const tile_points *points, const nufft_kernel *kernel,
                              const stage_arguments *arguments, const uint32_t *rank,
                              cuda_queue queue);

#ifdef __cplusplus
}
#endif
#endif
