foreach(name bench_bindings bench_bindings_finufft)
  add_executable(${name} calls.c)
  target_link_libraries(${name} PRIVATE nufft nufft_job)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                        INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/nufft/2.5")
endforeach()
target_compile_definitions(bench_bindings_finufft PRIVATE DROP_IN)
target_link_libraries(bench_bindings_finufft PRIVATE finufft_2.5)

add_library(bench_idle MODULE idle.c)
target_link_libraries(bench_idle PRIVATE nufft_job ${CMAKE_DL_LIBS})
target_include_directories(bench_idle PRIVATE ${PROJECT_SOURCE_DIR}/client/include)
set_target_properties(bench_idle PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
