// Reads the INI files that configure clients and the daemon. Any thread may call it.
#ifndef NUFFT_PROTO_CONFIG_H
#define NUFFT_PROTO_CONFIG_H

#include "core/base/error.h"

// `section` is empty before the first heading. The strings last only for the call.
typedef int config_handler(void *context, const char *section, const char *name, const char *value,
                           error_record *error);

// Stops at the first error, whose sentence then starts with the file and the line.
int config_read(const char *path, config_handler *handler, void *context, error_record *error);

#endif
