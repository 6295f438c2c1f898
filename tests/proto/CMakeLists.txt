nufft_add_test(proto_test SOURCES proto_test.c LIBRARIES nufft_proto)
