// Finds out which release the calling program was built for, which no call of the originals says.
#ifndef NUFFT_COMPAT_CALLER_H
#define NUFFT_COMPAT_CALLER_H

#include DROPIN_INTERFACE

#include "client/compat/release.h"

// The name of this library's folder, such as "2.5"; empty for the library that has none.
extern const char dropin_built_for[];

// Never NULL, and the same for the life of the process. Any thread may call it.
const dropin_release *dropin_caller_release(void);

#endif
