# An object library, so that a test can link the same program against a faulty transform.
add_library(nufft_cli_objects OBJECT
  console.c coordinates.c demo.c files.c grid.c keygen.c main.c npy_convert.c npy_header.c options.c
  solve.c status.c transform.c)
target_link_libraries(nufft_cli_objects PUBLIC nufft nufft_proto)

add_executable(nufft_cli)
target_link_libraries(nufft_cli PRIVATE nufft_cli_objects)
set_target_properties(nufft_cli PROPERTIES OUTPUT_NAME nufft)
install(TARGETS nufft_cli)
