foreach(name finufft cufinufft)
  nufft_add_test(${name}_test SOURCES ${name}_test.c dropin.c
                 LIBRARIES nufft Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(${name}_test ${name} nufft_core nufftd)
endforeach()

nufft_add_test(finufft_fortran_test SOURCES fortran_test.c dropin.c LIBRARIES nufft ${CMAKE_DL_LIBS})
add_dependencies(finufft_fortran_test finufft nufft_core)

nufft_add_test(releases_test SOURCES releases_test.c dropin.c
               LIBRARIES nufft Threads::Threads ${CMAKE_DL_LIBS})
foreach(name finufft cufinufft)
  add_library(original_${name} SHARED original.c)
  target_compile_definitions(original_${name} PRIVATE DEFAULT_OPTS=${name}_default_opts)
  set_target_properties(original_${name} PROPERTIES OUTPUT_NAME ${name} C_VISIBILITY_PRESET default
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/originals)
  add_dependencies(releases_test original_${name} ${name} nufft_core nufftd)
endforeach()
