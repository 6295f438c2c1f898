// Checks what a client sends for a job, and files it in the call. Belongs to the socket thread.
#ifndef NUFFT_SERVER_INTAKE_H
#define NUFFT_SERVER_INTAKE_H

#include "server/calls.h"

// Sets the call's job, handle and transfer. After an error, it may still hold some of them.
int intake_request(call *call, const proto_message *request, parcel *parcel, error_record *error);

int intake_chunk(call *call, const proto_message *message, parcel *parcel, error_record *error);

#endif
