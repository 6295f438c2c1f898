#include "proto/figures.h"

#include <stdio.h>

proto_figures proto_figures_of_engine(const nufft_core_status *engine) {
#define COPY(type, name, ...) .name = engine->name,
  proto_figures figures = {.release = NUFFT_VERSION, PROTO_ENGINE_FIGURES(COPY)};
  snprintf(figures.device, sizeof figures.device, "%s", engine->device);
  snprintf(figures.description, sizeof figures.description, "%s", engine->description);
  return figures;
}
