// How much of the worker threads' time a user has had, which decides whose turn is next.
#ifndef NUFFT_SERVER_CLIENTS_ACCOUNT_H
#define NUFFT_SERVER_CLIENTS_ACCOUNT_H

// A lane is a pool of threads for one kind of step.
typedef enum lane {
  LANE_QUICK,
  LANE_COPY,
  LANE_PLAN,
  LANE_COMPUTE,
  LANE_CLEANUP,
  LANE_NONE, // back to the socket thread
} lane;

// One user's use of each lane. It starts as zeros, and then is the scheduler's.
typedef struct account {
  double spent[LANE_NONE]; // seconds
  int running[LANE_NONE];
} account;

#endif
