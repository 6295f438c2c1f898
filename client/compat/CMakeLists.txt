# The drop-ins have a folder of their own, so that they shadow nothing unless a user asks. In it is
# a folder for each release in release.c, whose libraries need not find out who calls them.
function(nufft_add_dropin target name folder rpath release)
  add_library(${target} SHARED built_for.c)
  target_compile_definitions(${target} PRIVATE DROPIN_RELEASE="${release}")
  target_link_libraries(${target} PRIVATE ${name}_objects)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH "${rpath}"
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder})
  install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder})
endfunction()

foreach(name finufft cufinufft)
  add_library(${name}_objects OBJECT
              caller.c codes.c entry_points.c options.c plan.c release.c ${name}.c)
  target_compile_definitions(${name}_objects PUBLIC DROPIN_INTERFACE="client/compat/${name}.h")
  target_include_directories(${name}_objects PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_objects PUBLIC nufft Threads::Threads ${CMAKE_DL_LIBS})

  # The second path is for a link made by nufftd-switch. With no soname, a preloaded drop-in does
  # not keep the original from loading, and can ask it for its release.
  nufft_add_dropin(${name} ${name} nufft "$ORIGIN/..;$ORIGIN" "")
  set_target_properties(${name} PROPERTIES NO_SONAME ON)
  foreach(release 2.2 2.3 2.4 2.5 2.6)
    nufft_add_dropin(${name}_${release} ${name} nufft/${release} "$ORIGIN/../.." ${release})
    add_dependencies(${name} ${name}_${release})
  endforeach()
endforeach()
target_sources(finufft_objects PRIVATE fortran.c)
