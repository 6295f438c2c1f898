nufft_add_test(cpu_test SOURCES cpu_test.c LIBRARIES nufft_core Threads::Threads)
nufft_add_test(cpu_memory_test SOURCES memory_test.c ${PROJECT_SOURCE_DIR}/core/cpu/runtime/memory.c
               LIBRARIES Threads::Threads)
nufft_add_test(cpu_limits_test LIBRARIES nufft_core
               SOURCES limits_test.c ${PROJECT_SOURCE_DIR}/core/cpu/runtime/memory_limit.c)

# The code for processors without AVX2, which the other tests would never reach on this one.
nufft_register_test(conformance_cpu_baseline COMMAND
  ${CMAKE_COMMAND} -E env NUFFT_CPU_INSTRUCTIONS=baseline
  $<TARGET_FILE:conformance_test> "decades_*")
