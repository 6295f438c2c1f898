#include "core/cpu/nufft/pencils.h"

#include "core/base/integers.h"
#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/nufft/points.h"

#include <string.h>

// Wider pencils gather more points to a plane, and spend more products on weights of zero.
pencil_shape pencils_choose(const points_shape *shape, const cpu_tiling *tiling, double density,
                            double *nanoseconds) {
  const int width = shape->width, cells = tiling->vector_cells;
  const double planes = tiling_reach(width, 3, shape->real, 2);
  const double length = (double)smaller(1 << tiling->shift[2], shape->cells[2]);
  pencil_shape best = {0};
  *nanoseconds = INFINITY;
  for (int extra = 0; extra < 2; extra++) {
    int vectors = (width + cells - 1) / cells + extra, across = vectors * cells - width + 1;
    if (across > cells) across -= across % cells; // which aligns the rectangles
    for (int up = 1; up <= TILING_PENCIL_ROWS; up *= 2) {
      double in_line = density * across * up, rectangle = vectors * (width + up - 1);
      // A point visits its planes, but shares those of the points before it in its block.
      double visited =
          planes / (1 + in_line * planes) +
          planes / (1 + (in_line * length < BLOCK_POINTS ? in_line * length : BLOCK_POINTS));
      if (visited > planes) visited = planes;
      double time = cpu_costs.pencil_product_ns * planes * (rectangle + 2 * vectors) +
                    visited * (cpu_costs.pencil_plane_ns +
                               rectangle * cpu_costs.pencil_vector_ns *
                                   (across % cells ? cpu_costs.unaligned_factor : 1));
      if (time >= *nanoseconds) continue;
      *nanoseconds = time;
      best = (pencil_shape){{(uint8_t)across, (uint8_t)up}, (uint8_t)vectors};
    }
  }
  return best;
}

int64_t pencils_overlapping(pencil_shape pencil, int width) {
  return (divide_up(width - 1, pencil.starts[0]) + 1) *
         (divide_up(width - 1, pencil.starts[1]) + 1);
}

static int64_t tile_cells(const cpu_tiling *tiling) {
  return (int64_t)1 << (tiling->shift[0] + tiling->shift[1] + tiling->shift[2]);
}

int64_t pencils_sort_bytes(const cpu_tiling *tiling, int64_t count, int64_t record_bytes) {
  return (tile_cells(tiling) + 2) * (int64_t)sizeof(int32_t) + count * record_bytes;
}

// What a start along x or y adds to a record's bin, and to its new `start`.
typedef struct pencil_share {
  uint32_t bin, start;
} pencil_share;

typedef struct pencil_sorting {
  pencil_share x[TILING_SIDE_3D], y[TILING_SIDE_3D];
  int32_t *cursors;
  int64_t bins;
} pencil_sorting;

static inline pencil_share locate(const pencil_sorting *job, uint32_t start) {
  pencil_share x = job->x[start & 255], y = job->y[start >> 8 & 255];
  uint32_t plane = start >> 16 & 255;
  return (pencil_share){x.bin + y.bin + plane, x.start + y.start + plane + (start & ~INT32_MAX)};
}

static inline __attribute__((always_inline)) void counting_sort(const pencil_sorting *job,
                                                                char *records, const char *copy,
                                                                int64_t count, int64_t bytes) {
  int32_t *cursors = job->cursors;
  memset(cursors, 0, (job->bins + 1) * sizeof *cursors);
  for (int64_t i = 0; i < count; i++)
    cursors[locate(job, ((const point_record *)(copy + i * bytes))->start).bin + 1]++;
  for (int64_t bin = 1; bin < job->bins; bin++) cursors[bin] += cursors[bin - 1];
  for (int64_t i = 0; i < count; i++) {
    pencil_share found = locate(job, ((const point_record *)(copy + i * bytes))->start);
    point_record *to = memcpy(records + cursors[found.bin]++ * bytes, copy + i * bytes, bytes);
    to->start = found.start;
  }
}

void pencils_sort(const cpu_tiling *tiling, pencil_shape pencil, char *records, int64_t count,
                  int64_t record_bytes, void *scratch) {
  pencil_sorting job = {.cursors = scratch, .bins = 1 << tiling->shift[2]};
  for (int axis = 0; axis < 2; axis++) {
    uint32_t starts = pencil.starts[axis], side = 1 << tiling->shift[axis], cell = 0;
    for (uint32_t index = 0; cell < side; index++)
      for (uint32_t within = 0; within < starts && cell < side; within++)
        (axis ? job.y : job.x)[cell++] =
            (pencil_share){index * (uint32_t)job.bins,
                           index * starts * tiling->stride[axis] << 16 | within << (axis ? 8 : 11)};
    job.bins *= divide_up(side, starts);
  }
  char *copy = memcpy(job.cursors + tile_cells(tiling) + 2, records, count * record_bytes);
  // Three or five reals, of either precision. A constant size makes each copy a few moves.
  switch (record_bytes - sizeof(point_record)) {
  case 3 * sizeof(float):
    counting_sort(&job, records, copy, count, sizeof(point_record) + 3 * sizeof(float));
    break;
  case 5 * sizeof(float):
    counting_sort(&job, records, copy, count, sizeof(point_record) + 5 * sizeof(float));
    break;
  case 3 * sizeof(double):
    counting_sort(&job, records, copy, count, sizeof(point_record) + 3 * sizeof(double));
    break;
  default:
    counting_sort(&job, records, copy, count, sizeof(point_record) + 5 * sizeof(double));
  }
}
