# Every layer links this, with the half of each operator that needs no device.
file(GLOB sources CONFIGURE_DEPENDS *.c ../operators/*/job*.c)
add_library(nufft_job STATIC ${sources} ../operators/grid/spec.c)
target_link_libraries(nufft_job PUBLIC nufft_base)
