// The queue for device memory. A job's needs are known only once it is planned, so jobs start
// without a reservation. One that then finds no room is sent again as `alone`: it waits for the
// large jobs before it to end, and those behind it wait for it. Small jobs pass it, unless it has
// found no room beside them either. So a job runs if it fits beside the points that plans hold.
// Belongs to the socket thread.
#ifndef NUFFT_SERVER_JOBS_ADMISSION_H
#define NUFFT_SERVER_JOBS_ADMISSION_H

#include "server/jobs/call.h"

// `freeing` says that memory which clients have released is still being freed.
void admission_start_queued(call_queue *queue, bool freeing);

// For a job that found no room: true if it may find some when it is sent again, with the `alone`
// that this leaves in it.
bool admission_make_room(call *call);

// Ends the jobs whose clients have stopped answering, and tells them to send them again. False if
// there were none.
bool admission_drop_silent(call_queue *queue, const error_record *reason);

#endif
