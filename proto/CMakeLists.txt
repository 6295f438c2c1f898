# msgpack-c's pkg-config name changed in version 6.
pkg_search_module(msgpack REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
# For both ends of the wire; nothing in this folder uses it.
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET GLOBAL libzmq)

add_library(nufft_proto STATIC decode.c encode.c endpoint.c fields.c transfer.c unpack.c)
target_include_directories(nufft_proto PUBLIC ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(nufft_proto PUBLIC nufft_job PRIVATE PkgConfig::msgpack)
