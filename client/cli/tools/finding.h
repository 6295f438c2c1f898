// The lines of `nufft doctor`, on standard output.
#ifndef NUFFT_CLI_TOOLS_FINDING_H
#define NUFFT_CLI_TOOLS_FINDING_H

// A `subject` of NULL makes the line a remedy, for the finding above it.
void finding_print(const char *subject, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define finding_remedy(...) finding_print(NULL, __VA_ARGS__)

#endif
