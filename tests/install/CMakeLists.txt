# Programs that load sanitised libraries must be built with the sanitisers too.
if(NUFFT_SANITIZE)
  set(example_flags -fsanitize=address,undefined)
endif()
nufft_register_test(install COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER}
  CFLAGS=${example_flags} CMAKE_GENERATOR=${CMAKE_GENERATOR}
  ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})

nufft_register_test(client_only COMMAND ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER}
  CMAKE_GENERATOR=${CMAKE_GENERATOR} ${CMAKE_CURRENT_SOURCE_DIR}/client_only_test.sh
  ${PROJECT_BINARY_DIR} ${NUFFT_TEST_PYTHON})

nufft_register_test(toolkit COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/toolkit_test.sh ${CMAKE_COMMAND})
nufft_register_test(requirements COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/requirements_test.sh)
if(NUFFT_SYSTEMD)
  nufft_register_test(units COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/units_test.sh ${PROJECT_BINARY_DIR})
endif()
if(NUFFT_SYSTEMD AND NOT NUFFT_SANITIZE)
  nufft_register_test(package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package_test.sh ${PROJECT_BINARY_DIR})
endif()

# The examples are also compiled here, to hold them to the project's warnings and lint.
add_library(nufft_examples OBJECT ${PROJECT_SOURCE_DIR}/docs/examples/spectrum.c
                                  ${PROJECT_SOURCE_DIR}/docs/examples/engine.c)
target_link_libraries(nufft_examples PRIVATE nufft nufft_core)
