nufft_add_test(cpu_bench NO_REGISTER SOURCES library.c main.c
               LIBRARIES nufft nufft_bench_cases ${CMAKE_DL_LIBS})
