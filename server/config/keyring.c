#include "server/config/keyring.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_name(const char *name) {
  for (const char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && !strchr("._-@", *at)) return false;
  return *name && strlen(name) < KEYRING_NAME_BYTES;
}

int keyring_add(keyring **ring, const char *name, const char *key, error_record *error) {
  if (!is_name(name))
    return error_raise(error, NUFFT_ERROR_ARGUMENT,
                       "a client's name must be 1 to %d ASCII letters, digits and . _ - @",
                       KEYRING_NAME_BYTES - 1);
  curve_key parsed;
  int status = key_parse(key, name, &parsed, error);
  if (status) return status;
  keyring entry = {.next = *ring, .key = key_format(&parsed)};
  const char *owner = keyring_find(*ring, entry.key.text);
  if (owner) return error_raise(error, NUFFT_ERROR_ARGUMENT, "%s has the key of %s", name, owner);
  snprintf(entry.name, sizeof entry.name, "%s", name);
  keyring *added = malloc(sizeof *added);
  if (!added) return error_no_host_memory(error);
  *added = entry;
  *ring = added;
  return NUFFT_OK;
}

void keyring_destroy(keyring *ring) {
  for (keyring *next; ring; ring = next) {
    next = ring->next;
    free(ring);
  }
}

const char *keyring_find(const keyring *ring, const char *key) {
  while (ring && strcmp(ring->key.text, key) != 0) ring = ring->next;
  return ring ? ring->name : NULL;
}
