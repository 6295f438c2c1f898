// Octave's mexErrMsgIdAndTxt and mexWarnMsgIdAndTxt would start each message with "gateway: ", a
// name that means nothing to the user. So there, the interpreter's own functions raise them.
#include "gateway.h"

#include <stdarg.h>
#include <stdio.h>

static void raise_message(bool is_error, const char *identifier, const char *message) {
#ifdef HAVE_OCTAVE
  mxArray *arguments[] = {mxCreateString(identifier), mxCreateString("%s"),
                          mxCreateString(message)};
  mexCallMATLAB(0, NULL, 3, arguments, is_error ? "error" : "warning");
#else
  if (is_error) mexErrMsgIdAndTxt(identifier, "%s", message);
  mexWarnMsgIdAndTxt(identifier, "%s", message);
#endif
}

void fail(const char *identifier, const char *format, ...) {
  char message[1024];
  va_list values;
  va_start(values, format);
  vsnprintf(message, sizeof message, format, values);
  va_end(values);
  arrays_release();
  raise_message(true, identifier, message);
  __builtin_unreachable();
}

void caution(const char *identifier, const char *message) {
  raise_message(false, identifier, message);
}
