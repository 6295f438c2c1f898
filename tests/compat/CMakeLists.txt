nufft_add_test(cufinufft_test SOURCES cufinufft_test.c LIBRARIES ${CMAKE_DL_LIBS})
add_dependencies(cufinufft_test cufinufft)
