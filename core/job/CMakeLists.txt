file(GLOB operator_jobs CONFIGURE_DEPENDS ../operators/*/job*.c)
add_library(nufft_job STATIC
  device_name.c element.c error.c job.c module.c nufft_job.c sized.c solver_job.c
  ../grid/job.c ../grid/spec.c ${operator_jobs})
target_include_directories(nufft_job PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(nufft_job PUBLIC m ${CMAKE_DL_LIBS})
install(FILES include/nufft_grid.h include/nufft_status.h TYPE INCLUDE)
if(NOT NUFFT_CLIENT_ONLY)
  target_sources(nufft_job PRIVATE pool.c)
  target_link_libraries(nufft_job PUBLIC Threads::Threads)
endif()
