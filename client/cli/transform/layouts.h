// Where the commands' files and options differ from their operators' arrays and parameters. These
// are the `check`, `prepare` and `call` of a command_row.
#ifndef NUFFT_CLI_TRANSFORM_LAYOUTS_H
#define NUFFT_CLI_TRANSFORM_LAYOUTS_H

#include "client/cli/transform/job.h"

bool points_check(const command_line *line);
bool points_prepare(cli_job *job);
bool points_call(cli_job *job);

// Supplies --scale times an axis of the points, each within `slack` of the exact product, or
// refuses. If `periodic`, whole turns may be taken off.
bool scale_points(cli_job *job, const cli_input *input, double slack, bool periodic);

bool fft_prepare(cli_job *job);
bool butterfly_check(const command_line *line);
bool butterfly_prepare(cli_job *job);
bool ntt_prepare(cli_job *job);

#endif
