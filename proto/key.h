// CURVE keys, and the files that hold a pair. People see a key as 64 hexadecimal digits: ZeroMQ's
// own Z85 has characters that shells and INI files would take for their own. No state is shared.
#ifndef NUFFT_PROTO_KEY_H
#define NUFFT_PROTO_KEY_H

#include "proto/config.h"

#include <stdint.h>

enum { KEY_BYTES = 32, KEY_DIGITS = 2 * KEY_BYTES };

typedef struct curve_key {
  uint8_t bytes[KEY_BYTES];
} curve_key;

typedef struct key_pair {
  curve_key public_key, secret_key;
} key_pair;

typedef struct key_text {
  char text[KEY_DIGITS + 1];
} key_text;

key_text key_format(const curve_key *key);

// `source` names the setting. An error never quotes the text, which may be a secret.
int key_parse(const char *text, const char *source, curve_key *key, error_record *error);

// Draws a pair and writes it to a new file that only its owner can read.
int key_pair_create(const char *path, key_pair *pair, error_record *error);

// Refuses a file that others can read. `source` names the setting that gave the path.
int key_pair_load(const char *path, const char *source, config_warner *warn, key_pair *pair,
                  error_record *error);

#endif
