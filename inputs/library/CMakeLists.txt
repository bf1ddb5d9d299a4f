cmake_minimum_required(VERSION 3.25)
project(examples C)

find_package(anymd REQUIRED)

add_executable(sph sph.c)
target_link_libraries(sph PRIVATE anymd::anymd anymd::offload)

add_executable(step step.c)
target_link_libraries(step PRIVATE anymd::anymd)
