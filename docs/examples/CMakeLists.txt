# A project of its own, built against an installation:
#   cmake -S docs/examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(nufft_examples LANGUAGES C)

find_package(nufft 0.1 CONFIG REQUIRED)

add_executable(spectrum spectrum.c)
target_link_libraries(spectrum PRIVATE nufft::nufft m)

add_executable(job job.c)
target_link_libraries(job PRIVATE nufft::nufft m)

add_executable(engine engine.c)
target_link_libraries(engine PRIVATE nufft::core m)
