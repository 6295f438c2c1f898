add_executable(nufftd
  calls.c execution.c listener.c main.c scheduler.c service.c sessions.c settings.c streams.c wire.c)
target_link_libraries(nufftd PRIVATE nufft_core nufft_proto PkgConfig::zmq Threads::Threads)
install(TARGETS nufftd)
