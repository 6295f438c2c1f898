# The drop-ins have a folder of their own, so that they shadow nothing unless a user asks.
foreach(name finufft cufinufft)
  add_library(${name} SHARED entry_points.c codes.c plan.c ${name}.c)
  target_compile_definitions(${name} PRIVATE DROPIN_INTERFACE="client/compat/${name}.h")
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE nufft Threads::Threads)
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nufft
    INSTALL_RPATH "$ORIGIN/..;$ORIGIN") # the second is for a link made by nufftd-switch
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/nufft)
endforeach()
