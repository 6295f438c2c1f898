foreach(name finufft cufinufft)
  nufft_add_test(${name}_test SOURCES ${name}_test.c dropin.c
                 LIBRARIES nufft Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(${name}_test ${name} nufft_core nufftd)
endforeach()
