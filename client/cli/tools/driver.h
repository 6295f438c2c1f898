// Asks NVIDIA's driver directly, so that the answers do not depend on how the engine was built.
#ifndef NUFFT_CLI_TOOLS_DRIVER_H
#define NUFFT_CLI_TOOLS_DRIVER_H

// Prints findings about the driver and each card. Returns the number of cards that are new enough.
int driver_examine(void);

#endif
