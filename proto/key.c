#include "proto/key.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

enum { Z85_BYTES = KEY_BYTES * 5 / 4 + 1 };

key_text key_format(const curve_key *key) {
  key_text out;
  for (int i = 0; i < KEY_BYTES; i++) snprintf(out.text + 2 * i, 3, "%02x", key->bytes[i]);
  return out;
}

static bool looks_like_key(const char *text) {
  return strspn(text, "0123456789abcdefABCDEF") == KEY_DIGITS && !text[KEY_DIGITS];
}

int key_parse(const char *text, const char *source, curve_key *key, error_record *error) {
  if (!looks_like_key(text))
    return error_raise(error, NUFFT_ERROR_ARGUMENT,
                       "%s must be a key of %d hexadecimal digits, as nufft keygen prints it",
                       source, KEY_DIGITS);
  for (int i = 0; i < KEY_BYTES; i++)
    key->bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
  return NUFFT_OK;
}

static int refuse_without_curve(error_record *error) {
  return error_raise(error, NUFFT_ERROR_CONNECTION, "this build of ZeroMQ has no CURVE");
}

int key_pair_create(const char *path, key_pair *pair, error_record *error) {
  char public_text[Z85_BYTES], secret_text[Z85_BYTES];
  if (zmq_curve_keypair(public_text, secret_text) != 0) return refuse_without_curve(error);
  zmq_z85_decode(pair->public_key.bytes, public_text);
  zmq_z85_decode(pair->secret_key.bytes, secret_text);
  int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "cannot create %s: %s", path, strerror(errno));
  int written = dprintf(file,
                        "# A nufft key pair. Share the public key, and never this file.\n"
                        "public = %s\nsecret = %s\n",
                        key_format(&pair->public_key).text, key_format(&pair->secret_key).text);
  if (close(file) == 0 && written > 0) return NUFFT_OK;
  error_set(error, NUFFT_ERROR_ARGUMENT, "cannot write %s: %s", path, strerror(errno));
  unlink(path);
  return NUFFT_ERROR_ARGUMENT;
}

static int take_key(void *context, const char *section, const char *name, const char *value,
                    error_record *error) {
  (void)section;
  if (!name) return error_raise(error, CONFIG_WARNING, "a heading has no effect in a key file");
  key_pair *pair = context;
  bool public = strcmp(name, "public") == 0;
  if (!public && strcmp(name, "secret") != 0)
    return error_raise(error, NUFFT_ERROR_ARGUMENT, "a key file holds only public and secret");
  curve_key *key = public ? &pair->public_key : &pair->secret_key;
  bool repeated = memcmp(key, &(curve_key){0}, sizeof *key) != 0;
  int status = key_parse(value, name, key, error);
  return !status && repeated ? config_warn_of_repeat(name, error) : status;
}

static int check_privacy(const char *path, const char *source, error_record *error) {
  struct stat info;
  if (stat(path, &info) != 0)
    return looks_like_key(path)
               ? error_raise(error, NUFFT_ERROR_ARGUMENT,
                             "%s is a key, but must name the file that nufft keygen wrote", source)
               : error_raise(error, NUFFT_ERROR_ARGUMENT, "%s names %s, which cannot be read: %s",
                             source, path, strerror(errno));
  if (!(info.st_mode & (S_IRWXG | S_IRWXO))) return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "%s names %s, which has mode %03o; a secret key needs chmod 600", source, path,
                     (unsigned)info.st_mode & 0777);
}

int key_pair_load(const char *path, const char *source, config_warner *warn, key_pair *pair,
                  error_record *error) {
  *pair = (key_pair){0};
  int status = check_privacy(path, source, error);
  if (!status) status = config_read(path, take_key, pair, warn, error);
  if (status) return status;
  char public_text[Z85_BYTES], secret_text[Z85_BYTES];
  curve_key derived;
  zmq_z85_encode(secret_text, pair->secret_key.bytes, KEY_BYTES);
  if (zmq_curve_public(public_text, secret_text) != 0) return refuse_without_curve(error);
  zmq_z85_decode(derived.bytes, public_text);
  if (memcmp(derived.bytes, pair->public_key.bytes, KEY_BYTES) == 0) return NUFFT_OK;
  return error_raise(error, NUFFT_ERROR_ARGUMENT,
                     "%s names %s, which does not hold a pair of keys from nufft keygen", source,
                     path);
}
