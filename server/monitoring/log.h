// The daemon's log: one line of standard error for each event. Any thread may write to it.
#ifndef NUFFT_SERVER_MONITORING_LOG_H
#define NUFFT_SERVER_MONITORING_LOG_H

#include <syslog.h>

// `priority` is LOG_ERR, LOG_WARNING or LOG_INFO; the line carries it if it goes to journald.
// Control characters appear as '?', so quoted text cannot forge a line.
void log_line(int priority, const char *format, ...) __attribute__((format(printf, 2, 3)));

// log_line, for a sentence that is a warning.
void log_warning(const char *sentence);

#endif
