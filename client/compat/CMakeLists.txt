# The drop-ins have a folder of their own, so that they shadow nothing unless a user asks.
add_library(cufinufft SHARED entry_points.c codes.c cufinufft.c)
target_compile_definitions(cufinufft PRIVATE DROPIN_INTERFACE="client/compat/cufinufft.h")
target_include_directories(cufinufft PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cufinufft PRIVATE nufft)
set_target_properties(cufinufft PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nufft
  INSTALL_RPATH $ORIGIN/..)
install(TARGETS cufinufft LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/nufft)
