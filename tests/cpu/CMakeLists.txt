nufft_add_test(cpu_test SOURCES cpu_test.c LIBRARIES nufft_core Threads::Threads)
nufft_add_test(cpu_tiles_test SOURCES tiles_test.c LIBRARIES nufft_core)
nufft_add_test(cpu_memory_test SOURCES memory_test.c ${PROJECT_SOURCE_DIR}/core/cpu/runtime/memory.c
               LIBRARIES Threads::Threads)
nufft_add_test(cpu_limits_test LIBRARIES nufft_core
               SOURCES limits_test.c ${PROJECT_SOURCE_DIR}/core/cpu/runtime/memory_limit.c)

# The code for older processors, which the other tests would never reach on a new one.
foreach(instructions baseline avx2)
  nufft_register_test(conformance_cpu_${instructions} COMMAND
    ${CMAKE_COMMAND} -E env NUFFT_CPU_INSTRUCTIONS=${instructions}
    $<TARGET_FILE:conformance_test> "decades_*" tiny_axes thin_slabs regime_fft_lengths
    huge_type_3_grid)
endforeach()
