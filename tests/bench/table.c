#include "tests/bench/table.h"

#include <inttypes.h>
#include <math.h>

// A cell is on the screen if the run has all the parts that it needs. No run has this one.
enum { CSV_ONLY = BENCH_PART_SCALING << 1 };

static const double mebibyte = 1 << 20;
static const char *const column_names[] = {"execute", "fresh", "oneshot"};

// One line being written: a row, or the headings above it.
typedef struct line {
  FILE *file;
  bool csv, headings, started;
  unsigned parts;
} line;

// `key` heads the cell in CSV and `heading` on the screen. A negative width aligns it to the left.
typedef struct cell {
  const char *key, *heading;
  int width;
  unsigned needs;
} cell;

static void put_text(line *out, cell cell, const char *text) {
  if (out->csv) {
    fprintf(out->file, "%s\"%s\"", out->started ? "," : "", out->headings ? cell.key : text);
  } else if ((out->parts & cell.needs) == cell.needs) {
    if (out->headings) text = cell.heading;
    fprintf(out->file, "%s%*s", out->started ? " " : "", cell.width, *text ? text : "-");
  }
  out->started = true;
}

static void put_number(line *out, cell cell, const char *format, double value) {
  char text[32] = "";
  if (isfinite(value)) snprintf(text, sizeof text, out->csv ? "%.10g" : format, value);
  put_text(out, cell, text);
}

static double ratio(const bench_row *row, bench_column column) {
  return row->peer.milliseconds[column] / row->ours.milliseconds[column];
}

static void put_column(line *out, const bench_row *row, bench_column column) {
  static const char *const keys[BENCH_COLUMNS][4] = {
      {"execute_ms", "execute_ns_per_point", "peer_execute_ms", "execute_ratio"},
      {"fresh_ms", "fresh_ns_per_point", "peer_fresh_ms", "fresh_ratio"},
      {"oneshot_ms", "oneshot_ns_per_point", "peer_oneshot_ms", "oneshot_ratio"}};
  const char *const *key = keys[column];
  unsigned bit = 1U << column;
  double ours = row->ours.milliseconds[column];
  put_number(out, (cell){key[0], column_names[column], 8, bit}, "%.3f", ours);
  put_number(out, (cell){key[1], "ns/point", 8, bit | BENCH_PART_SCALING}, "%.4f",
             1e6 * ours / (double)row->shape.points);
  put_number(out, (cell){key[2], "peer", 8, bit | BENCH_PART_PEER}, "%.3f",
             row->peer.milliseconds[column]);
  put_number(out, (cell){key[3], "ratio", 7, bit | BENCH_PART_PEER}, "%.2fx", ratio(row, column));
}

static void put_errors(line *out, const bench_row *row) {
  bench_setting setting = row->peer.setting;
  char text[32] = "";
  if (isfinite(row->peer.error))
    snprintf(text, sizeof text, setting.method ? "m%d/%g" : "default", setting.method,
             setting.oversampling);
  put_number(out, (cell){"tol", "", 0, CSV_ONLY}, "%g", row->shape.tol);
  put_number(out, (cell){"error", "error", 7, 0}, "%.1e", row->ours.error);
  put_number(out, (cell){"peer_error", "peer", 7, BENCH_PART_PEER}, "%.1e", row->peer.error);
  put_text(out, (cell){"peer_setting", "setting", -7, BENCH_PART_PEER}, text);
}

static void put_floor(line *out, const bench_row *row) {
  static const char *const kinds[] = {"bytes", "cufft", "launch"};
  static const char *const keys[] = {"floor_bytes_ms", "floor_cufft_ms", "floor_launch_ms"};
  double highest = row->floor.milliseconds[row->floor.highest];
  put_number(out, (cell){"floor_ms", "floor", 7, BENCH_PART_FLOOR}, "%.3f", highest);
  put_text(out, (cell){"floor_kind", "kind", -6, BENCH_PART_FLOOR},
           isnan(highest) ? "" : kinds[row->floor.highest]);
  put_number(out, (cell){"floor_distance", "distance", 8, BENCH_PART_FLOOR | 1 << BENCH_EXECUTE},
             "%.2fx", row->ours.milliseconds[BENCH_EXECUTE] / highest);
  for (int kind = 0; kind < BENCH_FLOOR_KINDS; kind++)
    put_number(out, (cell){keys[kind], "", 0, CSV_ONLY}, "%g", row->floor.milliseconds[kind]);
}

static void put_memory(line *out, const bench_row *row) {
  const bench_footprint *ours = &row->footprint;
  put_number(out, (cell){"peak_mib", "MiB", 7, BENCH_PART_MEMORY}, "%.1f",
             ours->peak_bytes / mebibyte);
  put_number(out, (cell){"peer_peak_mib", "peer", 7, BENCH_PART_MEMORY | BENCH_PART_PEER}, "%.1f",
             row->peer_peak_bytes / mebibyte);
  put_number(out, (cell){"workspace_mib", "work", 7, BENCH_PART_MEMORY}, "%.1f",
             ours->workspace_bytes / mebibyte);
  put_number(out, (cell){"bytes_per_point", "B/point", 7, BENCH_PART_MEMORY}, "%.1f",
             ours->bytes_per_point);
}

static void put_plan(line *out, const bench_row *row) {
  const nufft_core_report *report = &row->footprint.report;
  char grid[72] = "";
  for (int axis = 0, length = 0; report->width && axis < row->shape.dim; axis++)
    length += snprintf(grid + length, sizeof grid - (size_t)length, "%s%" PRId64, axis ? "x" : "",
                       report->grid[axis]);
  put_text(out, (cell){"grid", "grid", 14, BENCH_PART_PLAN}, grid);
  put_number(out, (cell){"width", "width", 5, BENCH_PART_PLAN}, "%.0f",
             report->width ? (double)report->width : NAN);
  put_number(out, (cell){"predicted_ms", "model", 8, BENCH_PART_PLAN}, "%.3f",
             report->width ? 1e3 * report->seconds : NAN);
  put_text(out, (cell){"method", "method", 0, BENCH_PART_PLAN}, report->method);
}

static void put_line(line out, const bench_table *table, const bench_row *row) {
  static const char *const verdicts[] = {"ok", "TOO LARGE", "INACCURATE", "FAILED"};
  char seed[24];
  snprintf(seed, sizeof seed, "%" PRIu64, table->options->seed);
  out.parts = table->options->parts;
  put_text(&out, (cell){"case", "# case", -18, 0}, row->shape.name);
  put_number(&out, (cell){"points", "points", 7, BENCH_PART_SCALING}, "%.0e",
             (double)row->shape.points);
  for (bench_column column = 0; column < BENCH_COLUMNS; column++) put_column(&out, row, column);
  put_errors(&out, row);
  put_floor(&out, row);
  put_memory(&out, row);
  put_text(&out, (cell){"verdict", "verdict", -7, 0}, verdicts[row->verdict]);
  put_plan(&out, row);
  put_text(&out, (cell){"card", "", 0, CSV_ONLY}, table->card->name);
  put_text(&out, (cell){"seed", "", 0, CSV_ONLY}, seed);
  fputc('\n', out.file);
  fflush(out.file);
}

void bench_table_add(bench_table *table, const bench_row *row) {
  if (table->rows++ == 0) {
    const bench_card *card = table->card;
    printf("# %s: copies at %.0f GB/s, four launches in %.1f us; seed %" PRIu64 "; times in ms\n",
           card->name, 1e-9 * card->bytes_per_second, 1e3 * card->launch_milliseconds,
           table->options->seed);
    put_line((line){.file = stdout, .headings = true}, table, row);
    if (table->csv) put_line((line){.file = table->csv, .csv = true, .headings = true}, table, row);
  }
  put_line((line){.file = stdout}, table, row);
  if (table->csv) put_line((line){.file = table->csv, .csv = true}, table, row);

  table->faults += row->verdict >= BENCH_INACCURATE;
  for (bench_column column = 0; column < BENCH_COLUMNS; column++) {
    double value = ratio(row, column);
    if (isnan(value)) continue;
    table->ratios[column].log_sum += log(value);
    if (table->ratios[column].count++ == 0 || value < table->ratios[column].lowest) {
      table->ratios[column].lowest = value;
      table->ratios[column].lowest_case = row->shape;
    }
  }
}

void bench_table_summarise(const bench_table *table) {
  for (bench_column column = 0; column < BENCH_COLUMNS; column++) {
    int count = table->ratios[column].count;
    if (count)
      printf("# %s: geometric mean %.2fx over %d of %d cases; lowest %.2fx, in %s\n",
             column_names[column], exp(table->ratios[column].log_sum / count), count, table->rows,
             table->ratios[column].lowest, table->ratios[column].lowest_case.name);
  }
  printf("# %d of %d cases failed or were inaccurate\n", table->faults, table->rows);
}
