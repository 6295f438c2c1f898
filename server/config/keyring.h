// The named public keys that may connect over TCP. Belongs to the socket thread.
#ifndef NUFFT_SERVER_CONFIG_KEYRING_H
#define NUFFT_SERVER_CONFIG_KEYRING_H

#include "proto/key.h"

enum { KEYRING_NAME_BYTES = 48 };

// A list, in which NULL is the empty one.
typedef struct keyring {
  struct keyring *next;
  char name[KEYRING_NAME_BYTES];
  key_text key;
} keyring;

// A name may have several keys, but a key only one name.
int keyring_add(keyring **ring, const char *name, const char *key, error_record *error);
void keyring_destroy(keyring *ring);

// The name of a key as key_format writes it; NULL if it is not listed.
const char *keyring_find(const keyring *ring, const char *key);

#endif
