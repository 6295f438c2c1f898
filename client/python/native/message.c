#include "client/python/native/message.h"

#include <ctype.h>
#include <nufft.h>
#include <stdio.h>

static bool is_among(char character, const char *set) {
  return character && strchr(set, character);
}

// `first` is the character that stands for axis 0.
static void reverse_axis(char *name, char first, int dim) {
  int axis = *name - first;
  if (axis >= 0 && axis < dim) *name = (char)(first + dim - 1 - axis);
}

error_record message_of_last_call(int status, int dim) {
  error_record error = {0};
  snprintf(error.message, sizeof error.message, "%s", nufft_last_error());
  if (status < NUFFT_ERROR_ARGUMENT || status > NUFFT_ERROR_POINT || dim > 3) return error;
  static const char modes[] = "modes[";
  bool in_word = false;
  for (char *next = error.message; *next; next++) {
    if (!in_word && is_among(next[1], "[ |")) reverse_axis(next, *next < 'x' ? 's' : 'x', dim);
    if (!in_word && strncmp(next, modes, strlen(modes)) == 0)
      reverse_axis(next + strlen(modes), '0', dim);
    in_word = isalnum((unsigned char)*next) || is_among(*next, "_'/.");
  }
  return error;
}
