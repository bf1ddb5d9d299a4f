# The builds of src/engine/kernels.c that hold only staged regions: a GPU's tuned ones, and the portable back end.
option(ANYMD_GPU_STAGES "Give the staged schedule regions of its own on GPUs too" OFF)
option(ANYMD_PORTABLE "Add the portable back end for the GPUs, beside the tuned kernels" OFF)
option(ANYMD_PORTABLE_ON_HOST "Add the portable back end for the host, as the test devices do; it is very slow" OFF)
set(ANYMD_GCC_OFFLOAD "" CACHE STRING "A target of GCC's, such as nvptx-none, to build the portable back end for")

set(portable_builds "")

# Makes two targets and lists them in `made`: the mesh's regions have teams of another size than the rest.
macro(add_portable_kernels precision on_gpu lanes)
  string(COMPARE EQUAL ${precision} double in_double)
  set(stem ${precision}_portable_${lanes})
  set(made ${stem} ${stem}_mesh)
  foreach(target ${made})
    add_library(${target} OBJECT src/engine/kernels.c)
    target_compile_definitions(${target} PRIVATE ANYMD_KERNELS=md_${target} ANYMD_PORTABLE ANYMD_STAGED_ONLY
                               ANYMD_LANES=${lanes} $<${in_double}:ANYMD_DOUBLE> $<${on_gpu}:ANYMD_OFFLOAD>)
  endforeach()
  target_compile_definitions(${stem} PRIVATE ANYMD_MESH_KERNELS=md_${stem}_mesh)
  target_compile_definitions(${stem}_mesh PRIVATE ANYMD_MESH_TEAMS)
  string(APPEND portable_builds "X(md_${stem}, ${in_double}, ${on_gpu})\n")
endmacro()

# For runtimes whose teams have few threads. Phases stay functions, which is quicker to compile and to load.
macro(add_narrow_portable_kernels precision on_gpu)
  add_portable_kernels(${precision} ${on_gpu} 8)
  foreach(target ${made})
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_C)
    target_compile_definitions(${target} PRIVATE ANYMD_PHASES_APART)
    target_compile_options(${target} PRIVATE ${kernel_flags} ${ARGN})
    target_sources(core PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endmacro()

# Adds to the lists that kernels.cmake compiles and links for Clang's GPUs.
macro(add_staged_gpu_builds)
  set(staged_builds "")
  foreach(precision mixed double)
    if(ANYMD_GPU_STAGES)
      string(COMPARE EQUAL ${precision} double in_double)
      add_library(${precision}_stages OBJECT src/engine/kernels.c)
      target_compile_definitions(${precision}_stages PRIVATE ANYMD_KERNELS=md_${precision}_stages ANYMD_OFFLOAD
                                 ANYMD_STAGED_ONLY $<${in_double}:ANYMD_DOUBLE>)
      target_compile_definitions(${precision}_offload PRIVATE ANYMD_STAGED_KERNELS=md_${precision}_stages)
      list(APPEND staged_builds ${precision}_stages)
    endif()
    if(ANYMD_PORTABLE)
      add_portable_kernels(${precision} 1 32)
      list(APPEND staged_builds ${made})
      # What the tuned kernels ask for by name: quick roots and quotients.
      foreach(target ${made})
        # Otherwise the teams of a reduction queue for its buffer, which takes milliseconds.
        target_compile_options(${target} PRIVATE -fopenmp-cuda-teams-reduction-recs-num=4096)
        set(${target}_link_options -Wl,--offload-opt=-nvptx-prec-sqrtf32=0 -Wl,--offload-opt=-nvptx-prec-divf32=0)
      endforeach()
    endif()
  endforeach()
  foreach(target ${staged_builds})
    target_compile_options(${target} PRIVATE -fopenmp-offload-mandatory)
  endforeach()
  list(APPEND objects ${staged_builds})
  list(APPEND gpu_builds ${staged_builds})
endmacro()

if(ANYMD_GCC_OFFLOAD)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
    message(FATAL_ERROR "ANYMD_GCC_OFFLOAD needs GCC; with Clang, set ANYMD_PORTABLE")
  endif()
  set_source_files_properties(src/engine/kernels.c PROPERTIES COMPILE_DEFINITIONS ANYMD_GCC_OFFLOAD)
  set(gcc_offload -fno-stack-protector -fcf-protection=none)
  add_narrow_portable_kernels(mixed 1 -O2 ${gcc_offload})
  add_narrow_portable_kernels(double 1 -O2 ${gcc_offload})
  set_source_files_properties(${small_regions} PROPERTIES COMPILE_OPTIONS "${gcc_offload}")
  set_source_files_properties(src/offload/device.c PROPERTIES COMPILE_DEFINITIONS ANYMD_GPU_ARCHS="${ANYMD_GCC_OFFLOAD}")
  set_source_files_properties(src/offload/runtime.c src/offload/cuda/driver.c src/offload/cuda/nvidia.c
                              PROPERTIES COMPILE_DEFINITIONS ANYMD_GCC_OFFLOAD)
  string(REGEX REPLACE "^nvptx.*" NVIDIA vendor ${ANYMD_GCC_OFFLOAD})
  string(REGEX REPLACE "^amdgcn.*" AMD vendor ${vendor})
  set_source_files_properties(src/offload/probe.c PROPERTIES COMPILE_DEFINITIONS ANYMD_GCC_VENDOR=MD_VENDOR_${vendor})
  target_link_options(core PUBLIC -fopenmp -foffload=${ANYMD_GCC_OFFLOAD} -foffload-options=-lm -foffload-options=-latomic
                      $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>) # GCC 12's table of regions needs it
  if(vendor STREQUAL NVIDIA) # the driver compiles the PTX, and a ptxas on the path may be too new to check it
    target_link_options(core PUBLIC -foffload-options=-misa=sm_70 -foffload-options=-Wa,--no-verify)
  endif()
elseif(CMAKE_C_COMPILER_ID STREQUAL GNU) # which would compile every region for every device that it knows
  target_link_options(core PUBLIC -foffload=disable)
endif()

if((ANYMD_TEST_DEVICES OR ANYMD_PORTABLE_ON_HOST) AND NOT ANYMD_GCC_OFFLOAD)
  add_narrow_portable_kernels(mixed 0 -O1)
endif()
