// The lock over the library's process-wide tables, and a way to tell that the process has forked.
// The lock is held across fork, so a child finds it free and the tables whole.
#ifndef NUFFT_CLIENT_LIB_PROCESS_H
#define NUFFT_CLIENT_LIB_PROCESS_H

// Held only for moments, and never while waiting for a server or a device.
void process_lock(void);
void process_unlock(void);

// Differs between a parent and its child. Sockets and engines of another generation are not used.
unsigned process_generation(void);

#endif
