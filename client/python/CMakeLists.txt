# Builds the package in build/python/, ready for PYTHONPATH. pyproject.toml makes the wheel.
if(NOT Python_FOUND)
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/nufftd)
Python_add_library(nufft_python MODULE
  native/array.c native/handle.c native/job.c native/module.c native/parameters.c native/slot.c
  native/xla.c)
target_compile_definitions(nufft_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(nufft_python PRIVATE nufft Threads::Threads)
target_include_directories(nufft_python PRIVATE ${PROJECT_SOURCE_DIR})
set_target_properties(nufft_python PROPERTIES OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH ${origin}/lib)

if(SKBUILD)
  install(TARGETS nufft_python LIBRARY DESTINATION .)
else()
  file(GLOB sources CONFIGURE_DEPENDS nufftd/*.py nufftd/*.pyi nufftd/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(source ${sources} ../../bin ../../lib)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
