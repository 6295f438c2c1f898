// What a client keeps on the daemon between jobs: a handle's state, or a shared segment. A holding
// counts against its user's quota until its last holder drops it, and is then freed by the
// scheduler. All of this belongs to the socket thread.
#ifndef NUFFT_SERVER_HOLDINGS_H
#define NUFFT_SERVER_HOLDINGS_H

#include "server/users.h"

// The first member of a block from malloc.
typedef struct holding {
  work disposal; // its `step` frees what the rest of the block refers to
  service *service;
  user *user;
  quota quota;
  int64_t charge, number;
  int holders;
} holding;

// Holdings by number. It starts as zeros.
typedef struct shelf {
  void *tree;
  int64_t count, charge;
} shelf;

// Makes a zeroed block of that size that starts with the pattern, if the user may have its charge.
// The caller is its one holder.
int holding_create(const holding *pattern, size_t block_bytes, void **block, error_record *error);

// Accepts NULL.
void holding_drop(holding *holding);

// The shelf becomes a holder too. It has none of that number yet.
int shelf_add(shelf *shelf, holding *holding, error_record *error);

// NULL if there is none. The caller does not become a holder.
holding *shelf_find(const shelf *shelf, int64_t number);

// Raises the charge of one of the shelf's holdings to at least this, if its user may have that.
int shelf_raise_charge(shelf *shelf, holding *holding, int64_t charge, error_record *error);

// Does nothing if there is none.
void shelf_remove(shelf *shelf, int64_t number);
void shelf_clear(shelf *shelf);

#endif
