set(skip_unless ${PROJECT_SOURCE_DIR}/tests/skip_unless)
set(run ${CMAKE_CURRENT_SOURCE_DIR}/run)
nufft_register_test(octave
  COMMAND ${skip_unless} octave-cli mkoctfile -- ${run} octave ${PROJECT_BINARY_DIR})
nufft_register_test(julia COMMAND ${skip_unless} julia -- ${run} julia ${PROJECT_BINARY_DIR})
nufft_register_test(fortran COMMAND ${skip_unless} gfortran -- ${run} fortran ${PROJECT_BINARY_DIR})

# The gateway is also compiled here, to hold it to the project's warnings and lint.
file(GLOB octave_headers /usr/include/octave-*/octave)
if(octave_headers)
  file(GLOB sources ${PROJECT_SOURCE_DIR}/client/matlab/gateway/*.c)
  add_library(nufft_gateway OBJECT ${sources})
  target_link_libraries(nufft_gateway PRIVATE nufft)
  target_include_directories(nufft_gateway SYSTEM PRIVATE ${octave_headers})
  target_compile_definitions(nufft_gateway PRIVATE MX_HAS_INTERLEAVED_COMPLEX=1)
endif()
