pkg_check_modules(systemd REQUIRED IMPORTED_TARGET GLOBAL libsystemd)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET GLOBAL libmicrohttpd)

# An object library, so that a test can link the same program against a faulty engine.
# The folders are layers, lowest first: each includes only those before it.
add_library(nufftd_objects OBJECT
  monitoring/job_stats.c monitoring/log.c monitoring/metrics.c monitoring/user_log.c
  monitoring/user_names.c
  config/keyring.c config/settings.c config/warm_shape.c
  transport/descriptors.c transport/local_socket.c transport/socket_path.c
  transport/tcp_port.c transport/transports.c transport/zap.c transport/zeromq.c
  clients/peers.c clients/reports.c clients/resources.c clients/segments.c clients/sessions.c
  clients/users.c
  jobs/admission.c jobs/call.c jobs/call_input.c jobs/chunks.c jobs/cleanup.c jobs/dispatch.c
  jobs/execution.c jobs/scheduler.c jobs/streams.c jobs/transfer.c jobs/warm.c jobs/watchdog.c
  check.c main.c requests.c service.c)
target_link_libraries(nufftd_objects PUBLIC
  nufft_core nufft_proto PkgConfig::microhttpd PkgConfig::systemd PkgConfig::zmq Threads::Threads
  ${CMAKE_DL_LIBS})

add_executable(nufftd)
target_link_libraries(nufftd PRIVATE nufftd_objects)
install(TARGETS nufftd)
