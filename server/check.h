// `nufftd --check`: goes through all that a start would, and disturbs no daemon that is running.
#ifndef NUFFT_SERVER_CHECK_H
#define NUFFT_SERVER_CHECK_H

#include "server/config/settings.h"

// Fails if this user could not start a daemon with these settings, once any daemon that now has
// their endpoints had stopped. Blocks.
int check_start(const settings *settings, error_record *error);

#endif
