pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)

# An object library, so that a test can link the same program against a faulty engine.
add_library(nufftd_objects OBJECT
  admission.c calls.c chunks.c direct.c execution.c gate.c holdings.c intake.c keyring.c listener.c
  log.c main.c metrics.c peers.c reports.c requests.c scheduler.c segments.c service.c
  sessions.c settings.c streams.c transfer.c upkeep.c users.c warm.c wire.c)
target_link_libraries(nufftd_objects PUBLIC
  nufft_core nufft_proto PkgConfig::microhttpd PkgConfig::systemd PkgConfig::zmq Threads::Threads)

add_executable(nufftd)
target_link_libraries(nufftd PRIVATE nufftd_objects)
install(TARGETS nufftd)
