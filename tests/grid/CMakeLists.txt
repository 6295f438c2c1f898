nufft_add_test(grid_test NO_REGISTER LIBRARIES nufft nufft_core
  SOURCES arrays.c check.c definitions.c main.c plans.c refusals.c route.c sweeps.c uses.c)
add_dependencies(grid_test nufftd)
foreach(route embedded daemon engine)
  nufft_register_test(grid_cpu_${route} COMMAND grid_test cpu ${route})
endforeach()
foreach(route embedded daemon engine gpu-arrays)
  nufft_register_test(grid_cuda_${route} COMMAND grid_test cuda:0 ${route} LABELS gpu)
endforeach()
