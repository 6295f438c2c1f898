// The launcher that sorts many folded points by partitioning them, from the key's top digit down.
// Each level counts its buckets and moves whole points to them, so nothing is gathered afterwards.
// Points that share a key end in no fixed order, except that the caller's neighbours mostly stay
// together.
#ifndef NUFFT_CORE_CUDA_NUFFT_SORT_PARTITION_H
#define NUFFT_CORE_CUDA_NUFFT_SORT_PARTITION_H

#include "core/cuda/nufft/tiles.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { PARTITION_DIGIT_BITS = 9, PARTITION_SHARED_BYTES = 89 << 10 };

// A point's bucket is its key shifted down. The points come grouped by all but the bucket's last
// `digit_bits`: at the first level, by their sort windows.
typedef struct partition_level {
  bool first;
  int shift, digit_bits;
  uint32_t buckets;
  tile_points from, to;
  // If not NULL, this follows each of the caller's points to its position in `to`. After the first
  // level that needs `positions`, a word for each point.
  uint32_t *rank, *positions;
  uint32_t *table; // a word for each bucket, which need not be cleared
  void *scratch;
  size_t scratch_bytes;
  point_stats *stats; // the first and last levels fill those of the layout
} partition_level;

// The size of the scratch for a level of this many buckets, or fewer.
cudaError_t partition_scratch_bytes(uint32_t buckets, size_t *bytes);

cudaError_t partition_launch(const partition_level *level, cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
