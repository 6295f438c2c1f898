pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# Debian's NumPy and pyzmq are for the system's Python, which need not be the first on PATH.
set(NUFFT_TEST_PYTHON /usr/bin/python3 CACHE STRING "The Python that runs the tests")

# nufft_register_test(NAME COMMAND program args... [LABELS ...] [TIMEOUT seconds])
# Registers any command with CTest. Exit status 77 shows as a skip.
function(nufft_register_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT" "COMMAND;LABELS")
  if(NOT arg_TIMEOUT)
    set(arg_TIMEOUT 900)
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  # The direct sums' OpenMP threads would otherwise spin, and starve the code under test.
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${arg_TIMEOUT}
                       LABELS "${arg_LABELS}" ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

# nufft_add_test(NAME SOURCES ... [LIBRARIES ...] [ARGS ...] [LABELS ...] [NO_REGISTER])
# Builds the CMocka program build/tests/NAME and registers it. NO_REGISTER is for a program that
# runs in several configurations, each given to nufft_register_test.
function(nufft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_REGISTER" "" "SOURCES;LIBRARIES;ARGS;LABELS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE nufft_test_support ${arg_LIBRARIES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(NOT arg_NO_REGISTER)
    nufft_register_test(${name} COMMAND ${name} ${arg_ARGS} LABELS ${arg_LABELS})
  endif()
endfunction()

add_subdirectory(support)
add_subdirectory(conformance)
add_subdirectory(engine)
add_subdirectory(jobs)
add_subdirectory(grid)
add_subdirectory(solver)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(cli)
add_subdirectory(compat)
if(NOT NUFFT_SANITIZE)
  add_subdirectory(python)
  add_subdirectory(bindings)
endif()
add_subdirectory(install)
add_subdirectory(proto)
add_subdirectory(daemon)
add_subdirectory(fuzz)
add_subdirectory(bench)

nufft_register_test(layers_test COMMAND ${NUFFT_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider
                                        ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
