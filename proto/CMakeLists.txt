add_library(nufft_proto STATIC
  config.c context.c decode.c encode.c endpoint.c error.c fields.c figures.c key.c transfer.c
  unpack.c usage.c)
if(NOT NUFFT_CLIENT_ONLY)
  target_sources(nufft_proto PRIVATE packet.c)
endif()
target_link_libraries(nufft_proto PUBLIC nufft_job PRIVATE PkgConfig::msgpack PkgConfig::zmq Threads::Threads)
