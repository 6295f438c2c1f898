// The people among whom turns and limits are shared: a uid on ipc, a key's name on encrypted TCP,
// and otherwise an address. All of this belongs to the socket thread.
#ifndef NUFFT_SERVER_USERS_H
#define NUFFT_SERVER_USERS_H

#include "server/service.h"

typedef struct user {
  LIST_ENTRY(user) link;
  char name[sizeof((wire_sender *)0)->user];
  bool local;
  account account;
  int peers; // admitted or not
  int64_t used[QUOTA_COUNT];
} user;

// Adds the user if they are new. NULL if there is no memory for that.
user *user_find(service *service, const wire_sender *sender);

// Root, and the user that the daemon runs as.
bool user_is_administrator(const user *user);

int64_t user_allowance(const service *service, quota quota);

// Fails, with the figure needed and the figure allowed, unless the user may have that much more.
int user_check(const service *service, const user *user, quota quota, int64_t amount,
               error_record *error);

// Forgets the users who have nothing left.
void users_tend(service *service);

#endif
