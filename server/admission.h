// The queue for device memory. A job's needs are known only once it is planned, so jobs start
// hopefully. One that then finds no room is sent again as `alone`: it waits for the jobs before it
// to end, and those behind it wait for it. So a job runs if it fits beside the points that plans
// hold. Small jobs do not queue. Belongs to the socket thread.
#ifndef NUFFT_SERVER_ADMISSION_H
#define NUFFT_SERVER_ADMISSION_H

#include "server/calls.h"

void admission_start_queued(service *service);

// For a job that found no room: true if it may find some when it is sent again.
bool admission_may_make_room(const call *call);

// Ends the jobs whose clients have stopped answering, and tells them to send them again. False if
// there were none.
bool admission_drop_silent(service *service, const job_error *reason);

#endif
