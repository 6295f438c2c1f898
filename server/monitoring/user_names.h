// The names of local users. A name service can take seconds, or hang, so each name is looked up on
// a thread of its own and remembered. Any thread may ask, and none blocks.
#ifndef NUFFT_SERVER_MONITORING_USER_NAMES_H
#define NUFFT_SERVER_MONITORING_USER_NAMES_H

#include <stdbool.h>
#include <sys/types.h>

enum { USER_NAME_BYTES = 64 };

// Writes the name, or "" if the user has none or it is not known yet. False in that last case, and
// a look-up is then under way.
bool user_name_find(uid_t uid, char name[USER_NAME_BYTES]);

#endif
