nufft_add_test(service_bench NO_REGISTER SOURCES crowd.c main.c network.c workload.c
               LIBRARIES nufft_daemon_test_support nufft_bench_cases nufft_proto PkgConfig::zmq Threads::Threads)
