// Marks an inline function that compiles for the host and for the GPU.
#ifndef NUFFT_CORE_BASE_HOST_DEVICE_H
#define NUFFT_CORE_BASE_HOST_DEVICE_H

#ifdef __CUDACC__
#define NUFFT_SHARED static inline __host__ __device__
#else
#define NUFFT_SHARED static inline
#endif

#endif
