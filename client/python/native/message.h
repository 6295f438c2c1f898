// libnufft's last message, in Python's order of axes, which is the reverse of C's. Needs no GIL.
#ifndef NUFFT_PYTHON_MESSAGE_H
#define NUFFT_PYTHON_MESSAGE_H

#include "core/job/job.h"

// `status` is that of this thread's last call, and `dim` the dimension of its transform.
error_record message_of_last_call(int status, int dim);

#endif
