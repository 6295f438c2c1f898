# An object library, so that a test can link the same program against a faulty engine.
add_library(nufftd_objects OBJECT
  calls.c execution.c gate.c keyring.c listener.c log.c main.c peers.c requests.c scheduler.c
  service.c sessions.c settings.c streams.c wire.c)
target_link_libraries(nufftd_objects PUBLIC nufft_core nufft_proto PkgConfig::zmq Threads::Threads)

add_executable(nufftd)
target_link_libraries(nufftd PRIVATE nufftd_objects)
install(TARGETS nufftd)
