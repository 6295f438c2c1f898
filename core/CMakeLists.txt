add_subdirectory(cpu)
if(NUFFT_CUDA)
  add_subdirectory(cuda)
endif()

file(GLOB operator_rows CONFIGURE_DEPENDS operators/*/operator*.c)
add_library(nufft_core SHARED
  cache.c context.c device.c engine.c last_error.c operator.c plan.c task.c
  grid/batch.c grid/plan.c ${operator_rows}
  nufft/accuracy.c nufft/bind.c nufft/design.c nufft/direct.c nufft/execute.c nufft/geometry.c
  nufft/half.c nufft/plan.c nufft/planner.c nufft/prolate.c nufft/ragged.c nufft/report.c
  nufft/spread_only.c
  solver/conjugate.c solver/corners.c solver/density.c solver/faults.c solver/loop.c
  solver/sweep.c solver/toeplitz.c solver/weighting.c)
target_include_directories(nufft_core PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/job/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# The sums of two doubles in nufft/fold.h need each product rounded where it is written.
target_compile_options(nufft_core PRIVATE -ffp-contract=off)
target_link_libraries(nufft_core PRIVATE nufft_job nufft_cpu Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(nufft_core PROPERTIES EXPORT_NAME core SOVERSION 0)
install(TARGETS nufft_core EXPORT nufft-targets)
install(FILES include/nufft_core.h TYPE INCLUDE)
