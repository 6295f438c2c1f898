# What lets other projects find an installation. Every path in these files is relative to the file
# itself, so the installed tree can be moved.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/nufft)
install(EXPORT nufft-targets NAMESPACE nufft:: FILE nufft-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(nufft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nufft-config-version.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
                                        ${CMAKE_INSTALL_FULL_INCLUDEDIR})
function(install_pkgconfig package library description)
  configure_file(library.pc.in ${package}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
install_pkgconfig(nufft nufft "Non-uniform FFTs, run by the nufftd daemon or in the process")
if(NOT NUFFT_CLIENT_ONLY)
  install_pkgconfig(nufft-core nufft_core "The NUFFT engine, for programs that own their GPU memory")
endif()

install(FILES man/nufft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
if(NOT NUFFT_CLIENT_ONLY)
  if(NUFFT_SYSTEMD) # the units wait to be notified
    include(package.cmake)
  endif()
  install(FILES man/nufftd.8 DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
  configure_file(nufft-with-daemon ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/nufft-with-daemon COPYONLY)
  install(PROGRAMS nufft-with-daemon TYPE BIN)
  install(FILES slurm.sbatch DESTINATION ${CMAKE_INSTALL_DATADIR}/nufft)
endif()

install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
