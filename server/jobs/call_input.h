// Checks what a client sends for a job, and stores it in the call. Belongs to the socket thread.
#ifndef NUFFT_SERVER_JOBS_CALL_INPUT_H
#define NUFFT_SERVER_JOBS_CALL_INPUT_H

#include "server/jobs/call.h"

// Sets the call's job, handle and transfer. After an error, it may still hold some of them.
int call_read_request(call *call, const proto_message *request, received_message *received,
                      error_record *error);

int call_read_chunk(call *call, const proto_message *message, received_message *received,
                    error_record *error);

#endif
