// What a client keeps on the daemon between jobs: a handle's state, or a shared segment. A resource
// counts against its user's quota until its last reference is released. Freeing it may block, so it
// then goes on a list for another thread. All else here belongs to the socket thread.
#ifndef NUFFT_SERVER_CLIENTS_RESOURCES_H
#define NUFFT_SERVER_CLIENTS_RESOURCES_H

#include "server/clients/users.h"

typedef struct resource resource;

// The first member of a block from malloc.
struct resource {
  void (*destroy)(resource *resource); // frees what the rest of the block refers to
  resource **released;                 // the list that it joins in the end
  resource *next;                      // in that list
  user *user;
  quota quota;
  int64_t charge, number;
  int references;
};

// Resources by number. It starts as zeros.
typedef struct resource_table {
  void *tree;
  int64_t count, charge;
} resource_table;

// Makes a zeroed block of that size that starts with the pattern, if the user may have its charge.
// The caller has the one reference to it.
int resource_create(const resource *pattern, size_t block_bytes, void **block, error_record *error);

// Gives up a reference. Accepts NULL.
void resource_release(resource *resource);

// Frees the first of a list of released resources, and returns the rest. Blocks; for any thread.
resource *resource_free_first(resource *list);

// The table takes a reference too. It has no resource of that number yet.
int resource_table_add(resource_table *table, resource *resource, error_record *error);

// NULL if there is none. It takes no reference.
resource *resource_table_find(const resource_table *table, int64_t number);

// Raises the charge of one of the table's resources to at least this, if its user may have that.
int resource_table_raise_charge(resource_table *table, resource *resource, int64_t charge,
                                error_record *error);

// Does nothing if there is none.
void resource_table_remove(resource_table *table, int64_t number);
void resource_table_clear(resource_table *table);

#endif
