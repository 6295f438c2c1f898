/* A batch of transforms on a regular grid, as <nufft.h> and <nufft_core.h> take it. Zero the
 * struct, and set `size`, `shape`, `batch` and whatever else the transform needs. */
#ifndef NUFFT_GRID_H
#define NUFFT_GRID_H

#include <nufft_job.h>

/* The transforms. N is the number of grid points; for all but the FFTs, it is a power of two. */
enum {
  NUFFT_FFT,           /* y[k] = sum_j x[j] exp(-2 pi i j.k / shape); the inverse has +i */
  NUFFT_RFFT,          /* the same of real x, keeping n/2 + 1 values of the last axis */
  NUFFT_FWHT,          /* y[k] = sum_j x[j] (-1)^popcount(j & k) */
  NUFFT_BUTTERFLY,     /* y[k] = sum_j x[j] prod_s matrices[s][bit s of k][bit s of j] */
  NUFFT_ZETA_SUBSET,   /* y[k] = sum of x[j] over (j & k) == j, modulo 2^32 */
  NUFFT_ZETA_SUPERSET, /* y[k] = sum of x[j] over (j & k) == k, modulo 2^32 */
  NUFFT_NTT            /* y[k] = sum_j x[j] root^(j k), modulo a prime */
};

typedef struct nufft_grid_spec {
  size_t size; /* sizeof(nufft_grid_spec) */
  int transform;
  int type; /* of a number, or of each half of a complex one: NUFFT_FLOAT64 to NUFFT_UINT64 */
  /* The inverse undoes the transform, except that NUFFT_FFT and NUFFT_FWHT leave a factor N. */
  int inverse;
  int normalize;    /* the FFTs and NUFFT_FWHT: divide by N, in either direction */
  int dim;          /* the FFTs: 1, 2 or 3; may be 0 if `shape` has one axis */
  int components;   /* the FFTs: adjacent values at each point, transformed apart; 0 means 1 */
  int64_t shape[3]; /* the last axis varies fastest; for NUFFT_RFFT, the real array's */
  int64_t batch;    /* at least 1 */
  nufft_strides input, output;

  /* NUFFT_BUTTERFLY: matrices[matrix_count][2][2] in host memory; one, or one for each stage. */
  const double *matrices;
  int matrix_count;

  /* NUFFT_NTT. */
  int bit_reversed; /* y is in bit-reversed order: the forward output, and the inverse's input */
  uint64_t modulus; /* 0: 998244353 for NUFFT_UINT32, 1152921504606584833 for NUFFT_UINT64 */
  uint64_t root;    /* of order N; 0: g^((modulus - 1) / N), for the least primitive root g */
} nufft_grid_spec;

#endif
