file(GLOB_RECURSE sources CONFIGURE_DEPENDS lib/*.c)
if(NUFFT_CLIENT_ONLY)
  list(FILTER sources EXCLUDE REGEX "/remote/(local_socket|segment|segment_copy)\\.c$")
else()
  list(FILTER sources EXCLUDE REGEX "/remote/portable\\.c$")
endif()
add_library(nufft SHARED ${sources})
target_include_directories(nufft PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(nufft PRIVATE nufft_proto PkgConfig::zmq Threads::Threads ${CMAKE_DL_LIBS})
# ZeroMQ's threads and the fork handlers outlive a dlclose.
target_link_options(nufft PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,nodelete>)
set_target_properties(nufft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_definitions(nufft PRIVATE NUFFT_CORE_FILE="libnufft_core.so.0"
                                         $<$<BOOL:${NUFFT_CLIENT_ONLY}>:NUFFT_CLIENT_ONLY>)

install(TARGETS nufft EXPORT nufft-targets)
install(FILES include/nufft.h TYPE INCLUDE)

add_subdirectory(cli)
if(NOT NUFFT_CLIENT_ONLY)
  add_subdirectory(compat)
endif()
# An interpreter that was built without the sanitisers cannot load a library that has them.
if(NOT NUFFT_SANITIZE)
  add_subdirectory(python)
endif()

# These bindings are source, which the user's own interpreter or compiler builds.
install(DIRECTORY fortran julia matlab DESTINATION ${CMAKE_INSTALL_DATADIR}/nufft
        PATTERN "gateway.mex*" EXCLUDE)
