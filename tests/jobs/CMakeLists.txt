nufft_add_test(job_test NO_REGISTER SOURCES job_test.c LIBRARIES nufft nufft_core)
add_dependencies(job_test nufftd)
foreach(route embedded daemon engine)
  nufft_register_test(job_cpu_${route} COMMAND job_test cpu ${route})
endforeach()
foreach(route daemon engine gpu-arrays)
  nufft_register_test(job_cuda_${route} COMMAND job_test cuda:0 ${route} LABELS gpu)
endforeach()

# A locale of our own, since a machine may have none with a decimal comma.
set(comma ${CMAKE_CURRENT_BINARY_DIR}/comma)
file(WRITE ${comma}.map "CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n")
file(WRITE ${comma}.def
     "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n")
execute_process(COMMAND localedef --force --quiet -f ${comma}.map -i ${comma}.def ${comma})
# glibc's newlocale leaks its copy of LOCPATH.
file(WRITE ${comma}.leaks "leak:__argz_add_sep\n")
nufft_register_test(job_decimal_comma
  COMMAND env LOCPATH=${CMAKE_CURRENT_BINARY_DIR} LSAN_OPTIONS=suppressions=${comma}.leaks
          NUFFT_TIMEOUT=10.5 $<TARGET_FILE:job_test> cpu daemon comma)

# An interpreter that was built without the sanitisers cannot load a library that has them.
if(NOT NUFFT_SANITIZE)
  set(needs_python ${PROJECT_BINARY_DIR}/python/nufftd/_native.abi3.so)
  set(needs_octave octave-cli mkoctfile)
  set(needs_julia julia)
  set(needs_fortran gfortran)
  set(with_daemon ${PROJECT_BINARY_DIR}/bin/nufft-with-daemon --device cpu --)
  foreach(interface c engine python command octave julia fortran)
    nufft_register_test(features_${interface}
      COMMAND ${PROJECT_SOURCE_DIR}/tests/skip_unless ${needs_${interface}} -- ${with_daemon}
              ${NUFFT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/interfaces_test.py
              ${PROJECT_BINARY_DIR} ${interface})
  endforeach()
endif()
