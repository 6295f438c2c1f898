// The loops round core/operators/nufft/half_spectrum_mode.h. A task is a run of the output's
// entries, over any rows.
#include "core/cpu/nufft/half_spectrum.h"

#include "core/cpu/nufft/cost_table.h"
#include "core/cpu/runtime/device.h"
#include "core/cpu/runtime/threads.h"

enum { TASK_ENTRIES = 4096 };

// The work is a copy, so that the compiler knows that no store changes it.
static inline __attribute__((always_inline, flatten)) void
run_entries(half_spectrum_work work, half_spectrum_form form, int64_t begin, int64_t end) {
  for (int64_t number = begin / work.columns; number * work.columns < end; number++) {
    half_spectrum_row row = half_spectrum_find_row(&work, form, number);
    double scaling = half_spectrum_scaling(&work, form, &row);
    int64_t start = number * work.columns;
    int32_t past = (int32_t)smaller(end - start, work.columns);
    for (int32_t column = (int32_t)larger(begin - start, 0); column < past; column++) {
      vector_value entry = half_spectrum_entry(&work, form, &row, scaling, column);
      vector_store(form.single, row.output, column, entry.re, entry.im);
    }
  }
}

static inline __attribute__((always_inline)) void
run_form(const half_spectrum_work *work, bool analysing, int64_t begin, int64_t end) {
  bool single = work->single, flat = work->dim == 1;
  if (single && flat) run_entries(*work, (half_spectrum_form){analysing, true, true}, begin, end);
  if (single && !flat) run_entries(*work, (half_spectrum_form){analysing, true, false}, begin, end);
  if (!single && flat) run_entries(*work, (half_spectrum_form){analysing, false, true}, begin, end);
  if (!single && !flat)
    run_entries(*work, (half_spectrum_form){analysing, false, false}, begin, end);
}

static void run_task(const void *context, int64_t task, int worker) {
  (void)worker;
  const half_spectrum_work *work = context;
  int64_t begin = task * TASK_ENTRIES;
  int64_t end = smaller(begin + TASK_ENTRIES, work->rows * work->columns);
  if (work->operation == HALF_SPECTRUM_ANALYSE)
    run_form(work, true, begin, end);
  else if (work->operation == HALF_SPECTRUM_SYNTHESISE)
    run_form(work, false, begin, end);
  else
    for (int64_t entry = begin; entry < end; entry++)
      half_spectrum_tabulate(work, (int)(entry / work->columns), (int32_t)(entry % work->columns));
}

int cpu_half_spectrum(const backend_call *call, const half_spectrum_work *work) {
  const cpu_device *device = call->device;
  int64_t entries = work->rows * work->columns, tasks = divide_up(entries, TASK_ENTRIES);
  threads_run(threads_workers(device->threads, tasks,
                              cpu_costs.task_seconds.half_spectrum_entry * (double)entries),
              tasks, run_task, work);
  return NUFFT_OK;
}
