/* The NUFFT engine, for programs that own their device memory. Link with libnufft_core.
 *
 * Every array lives on the engine's device: GPU memory for "cuda:N", host memory for "cpu".
 * An engine may be shared between threads; a plan belongs to one thread at a time. No call changes
 * the caller's current CUDA device.
 *
 * Calls return a code from <nufft_status.h>. Set the `size` of each struct to its sizeof.
 */
#ifndef NUFFT_CORE_H
#define NUFFT_CORE_H

#include <nufft_grid.h>
#include <nufft_status.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The sentence for the calling thread's last nonzero status. */
NUFFT_EXPORT const char *nufft_core_last_error(void);

/* The same, in parts. */
NUFFT_EXPORT int nufft_core_get_error(nufft_error *error);

/* ---- Engines ---- */

/* One device, with a memory budget and a cache of plans. */
typedef struct nufft_core_engine nufft_core_engine;

typedef struct nufft_core_limits {
  size_t size;
  int64_t memory_bytes; /* for tables, points and workspaces together; 0: the device's memory */
  int64_t cache_bytes;  /* for cached plans; 0: 256 MiB */
} nufft_core_limits;

/* `device` is "cpu", "cuda:N", or "auto": the first GPU if the machine has one, else the CPU.
 * A GPU that is present but unusable is an error. `limits` may be NULL. */
NUFFT_EXPORT int nufft_core_engine_create(const char *device, const nufft_core_limits *limits,
                                          nufft_core_engine **engine);

/* Destroy its plans first. Accepts NULL. */
NUFFT_EXPORT void nufft_core_engine_destroy(nufft_core_engine *engine);

typedef struct nufft_core_status {
  size_t size;
  char device[16];       /* "cpu" or "cuda:N" */
  char description[112]; /* such as "NVIDIA H100 80GB HBM3" */
  int64_t memory_bytes, memory_peak, memory_limit;
  int64_t cache_plans, cache_bytes, cache_limit;
  int64_t cache_hits, cache_misses, cache_evictions;
} nufft_core_status;

NUFFT_EXPORT int nufft_core_engine_status(nufft_core_engine *engine, nufft_core_status *status);

/* ---- Plans ---- */

typedef struct nufft_core_plan nufft_core_plan;

typedef struct nufft_core_spec {
  size_t size;
  int type;             /* 1, 2 or 3 */
  int dim;              /* 1, 2 or 3 */
  int single;           /* nonzero: float arrays; 0: double */
  int sign;             /* of the exponent; >= 0 means + */
  int modeord;          /* 0: modes in increasing order; 1: FFT order */
  int caller_workspace; /* nonzero: allocate no workspace, because one will be lent */
  int64_t modes[3];     /* the first axis varies fastest; unused by type 3 */
  int64_t vectors;      /* transformed by each execute; at least 1 */
  double tol;
  int real;    /* nonzero: c holds reals, and f the modes from 0 to modes[0]/2 on its first axis */
  int adjoint; /* nonzero: set_points also readies the adjoint for full speed, in more memory */
} nufft_core_spec;

NUFFT_EXPORT int nufft_core_plan_create(nufft_core_engine *engine, const nufft_core_spec *spec,
                                        nufft_core_plan **plan);

/* Does not block: the memory is released in the order of the plan's stream. Accepts NULL. */
NUFFT_EXPORT void nufft_core_plan_destroy(nufft_core_plan *plan);

/* Orders the plan's later work on a cudaStream_t, which must outlive the plan or the next call of
 * this function. The default is the legacy default stream. The caller orders the old stream's work
 * before the new one's. */
NUFFT_EXPORT int nufft_core_plan_set_stream(nufft_core_plan *plan, void *stream);

/* The most threads that the plan's later calls use on the CPU, the calling one included. 0, the
 * default, means all that the engine has. */
NUFFT_EXPORT int nufft_core_plan_set_threads(nufft_core_plan *plan, int64_t nthreads);

/* Checks, copies and sorts the points, and chooses the grid. s, t and u are type 3's targets; axes
 * beyond `dim` are ignored. Blocks until the stream has done so; the arrays may then be freed.
 * After an error the plan has no points. */
NUFFT_EXPORT int nufft_core_plan_set_points(nufft_core_plan *plan, int64_t points, const void *x,
                                            const void *y, const void *z, int64_t targets,
                                            const void *s, const void *t, const void *u);

/* What the input and the output span, from the first element to the end of the last. Either
 * pointer may be NULL. */
NUFFT_EXPORT int nufft_core_plan_data_size(const nufft_core_plan *plan, int64_t *input_bytes,
                                           int64_t *output_bytes);

/* The scratch memory that an execute needs, in either direction, with the current points. */
NUFFT_EXPORT int nufft_core_plan_workspace_size(const nufft_core_plan *plan, int64_t *bytes);

/* Lends a workspace, aligned to 256 bytes, in place of the plan's own. It holds nothing between
 * executes, so plans on one stream can share it. NULL takes it back: the plan then owns one. */
NUFFT_EXPORT int nufft_core_plan_set_workspace(nufft_core_plan *plan, void *memory, int64_t bytes);

/* Enqueues the transform. c is [vectors][points]; f is [vectors][modes or targets]; both are
 * interleaved complex (unless c is real), aligned to one value, and must not overlap. Type 2 reads
 * f and writes c; types 1 and 3 read c and write f.
 *
 * It allocates nothing, copies nothing to the host and does not synchronise, so a CUDA graph can
 * capture it. On the CPU it returns when the result is ready. */
NUFFT_EXPORT int nufft_core_plan_execute(nufft_core_plan *plan, void *c, void *f);

/* The conjugate transpose: the other array is the input, and the sign is reversed. */
NUFFT_EXPORT int nufft_core_plan_execute_adjoint(nufft_core_plan *plan, void *c, void *f);

/* Blocks until the plan's stream is idle. Fails if a transform since the last wait met a value that
 * it cannot take. */
NUFFT_EXPORT int nufft_core_plan_wait(nufft_core_plan *plan);

/* What the planner chose for the current points. */
typedef struct nufft_core_report {
  size_t size;
  char method[96];     /* how points meet the grid and which FFT runs, or "direct sum" */
  int64_t grid[3];     /* the FFT's size; 1 beyond `dim` */
  int width;           /* of the kernel on that grid, in cells */
  double oversampling; /* the smallest ratio of cells to modes on an axis */
  double error;        /* predicted relative error; at most the tolerance */
  double seconds;      /* predicted time of one execute */
  char reason[256];    /* a sentence that compares the choice with the runner-up */
} nufft_core_report;

NUFFT_EXPORT int nufft_core_plan_report(const nufft_core_plan *plan, nufft_core_report *report);

/* ---- Jobs: every operator and feature, by name ---- */

/* Lists all the arrays of a job, with the types and shapes that it needs. `plan` is an apply job's,
 * and else NULL. Does not use the device. */
NUFFT_EXPORT int nufft_core_describe(const nufft_job *job, const nufft_core_plan *plan,
                                     nufft_array arrays[NUFFT_MAX_ARRAYS], int *count);

/* Does a job, ordered on `stream`. A bind job blocks, and stores a new plan in `*plan`. An apply
 * job uses `*plan`, whose stream becomes this one. `plan` may be NULL for a run job. An array that
 * is described as NUFFT_ARRAY_HOST may be in any memory.
 *
 * An apply job that transforms as many vectors as were bound is an execute, which a CUDA graph can
 * capture. Any other job takes its workspace from the engine's budget, and may block. */
NUFFT_EXPORT int nufft_core_call(nufft_core_engine *engine, const nufft_job *job,
                                 nufft_core_plan **plan, void *stream);

/* ---- Plans on regular grids ---- */

enum {
  NUFFT_CORE_IN_PLACE = 1,        /* the output may be the input, which can need more workspace */
  NUFFT_CORE_CALLER_WORKSPACE = 2 /* allocate no workspace, because one will be lent */
};

/* Blocks until the plan is ready to run. All the calls above serve it, except those that set points
 * and execute. */
NUFFT_EXPORT int nufft_core_plan_create_grid(nufft_core_engine *engine, const nufft_grid_spec *spec,
                                             unsigned flags, nufft_core_plan **plan);

/* Enqueues the transform, as an execute does. Each array is aligned to its element, and a real
 * FFT's real array to two. An NTT's unreduced input spoils the output, and fails the next wait. */
NUFFT_EXPORT int nufft_core_plan_transform(nufft_core_plan *plan, const void *input, void *output);

#ifdef __cplusplus
}
#endif
#endif
