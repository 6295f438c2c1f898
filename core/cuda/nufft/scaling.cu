// The search of scaling.cuh as a kernel of its own, where no other can take it along.
#include "core/cuda/nufft/scaling.cuh"
#include "core/cuda/nufft/scaling.h"

namespace {

__global__ void __launch_bounds__(ITEM_THREADS)
    search_scales(const __grid_constant__ ScaleSearch search) {
  await_earlier_kernels();
  search.run();
}

} // namespace

cudaError_t scaling_launch(const scale_search *given, cuda_queue queue) {
  ScaleSearch search(given);
  return launch(search_scales, search.blocks, ITEM_THREADS, 0, queue, search);
}
