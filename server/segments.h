// Memory that a local client shares with the daemon. The client can change its bytes at any time,
// so they are only ever copied. A segment belongs to the socket thread, but for segment_attach.
#ifndef NUFFT_SERVER_SEGMENTS_H
#define NUFFT_SERVER_SEGMENTS_H

#include "server/holdings.h"

typedef struct segment {
  holding holding;
  int64_t bytes;
  pthread_mutex_t mutex; // over attaching
  int descriptor;        // until it is attached
  char *data;            // from then on
} segment;

// Checks that `*descriptor` is a memfd that cannot shrink and, on success, takes it and leaves -1.
// The caller is the segment's one holder.
int segment_create(service *service, user *user, int64_t number, int *descriptor, segment **made,
                   error_record *error);

// Maps and pins it, the first time. Blocks; any thread may call it for a holder.
int segment_attach(segment *segment, error_record *error);

#endif
