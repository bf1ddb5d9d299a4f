# Compiles src/engine/kernels.c once for each precision and kind of device, and lists the builds for the engine.
set(ANYMD_CUDA_PATH "" CACHE PATH "CUDA 12 tools; turns on NVIDIA code")
set(ANYMD_ROCM_BITCODE "" CACHE PATH "Folder of ROCm's device libraries; turns on AMD code")
set(ANYMD_GPU_ARCHS "" CACHE STRING "GPU architectures, in place of the usual list")
option(ANYMD_AVX2_ONLY "Build host kernels for AVX2 alone, which is quicker to compile" OFF)
option(ANYMD_TEST_DEVICES "Add a CPU offload device, and host waves of 32 and 64 lanes" OFF)

# To save time, a build for the tests holds one architecture of each vendor whose GPUs the machine lacks.
macro(add_usual_archs driver_file for_tests)
  if(ANYMD_TEST_DEVICES AND NOT EXISTS ${driver_file})
    list(APPEND archs ${for_tests})
  else()
    list(APPEND archs ${ARGN})
  endif()
endmacro()
set(archs ${ANYMD_GPU_ARCHS})
if(NOT ANYMD_GPU_ARCHS AND ANYMD_CUDA_PATH)
  add_usual_archs(/dev/nvidiactl sm_90 sm_70 sm_80 sm_86 sm_90 sm_100 sm_120)
endif()
if(NOT ANYMD_GPU_ARCHS AND ANYMD_ROCM_BITCODE)
  add_usual_archs(/dev/kfd gfx942 gfx908 gfx90a gfx942 gfx1030 gfx1100)
endif()
set(nvidia ${archs})
set(amd ${archs})
list(FILTER nvidia INCLUDE REGEX "^sm_")
list(FILTER amd INCLUDE REGEX "^gfx")

set(triples "")
set(offload_flags "")
if(nvidia)
  include(src/offload/cuda/images.cmake)
  list(JOIN compiled_archs "," names)
  list(APPEND triples nvptx64-nvidia-cuda)
  list(APPEND offload_flags --cuda-path=${ANYMD_CUDA_PATH} -Wno-unknown-cuda-version
       "SHELL:-Xopenmp-target=nvptx64-nvidia-cuda --offload-arch=${names}")
endif()
if(amd)
  list(JOIN amd "," names)
  list(APPEND triples amdgcn-amd-amdhsa)
  list(APPEND offload_flags --rocm-device-lib-path=${ANYMD_ROCM_BITCODE}
       "SHELL:-Xopenmp-target=amdgcn-amd-amdhsa --offload-arch=${names}")
  include(src/offload/rocm/adapter.cmake)
endif()
if(ANYMD_TEST_DEVICES)
  list(APPEND triples ${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu)
  target_compile_definitions(core PUBLIC ANYMD_TEST_DEVICES)
endif()
set(archs ${nvidia} ${amd})
list(JOIN archs " " names)
set_source_files_properties(src/offload/device.c PROPERTIES COMPILE_DEFINITIONS "ANYMD_GPU_ARCHS=\"${names}\"")

set(kernel_builds "")
set(kernel_flags -O3 -ffp-contract=fast -fno-trapping-math -fno-strict-aliasing $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)
# Among a sanitizer's checks, a kernel and its measuring variant would fuse different products, and round differently.
if(CMAKE_C_FLAGS MATCHES "-fsanitize=")
  list(APPEND kernel_flags -O1 -ffp-contract=off)
endif()

# The engine takes the first build that suits, so the most wanted come first.
macro(add_host_kernels name precision vectors lanes)
  add_library(${name} OBJECT src/engine/kernels.c)
  target_link_libraries(${name} PRIVATE OpenMP::OpenMP_C)
  target_compile_definitions(${name} PRIVATE ANYMD_KERNELS=md_${name} ANYMD_LANES=${lanes} $<${precision}:ANYMD_DOUBLE>)
  target_compile_options(${name} PRIVATE ${kernel_flags} ${ARGN})
  string(REGEX MATCH "^plain_" plain ${name})
  string(COMPARE EQUAL "${plain}" plain_ plain)
  target_sources(core PRIVATE $<TARGET_OBJECTS:${name}>)
  string(APPEND kernel_builds "X(md_${name}, ${precision}, 0, MD_VECTORS_${vectors}, ${lanes}, ${plain})\n")
endmacro()

set(test_vectors BASELINE)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(test_vectors AVX2) # wide waves take twice as long to compile for narrower registers
  set(test_march -march=x86-64-v3)
  if(NOT ANYMD_AVX2_ONLY)
    add_host_kernels(mixed_avx512 0 AVX512 16 -DANYMD_CPU_TUNED -march=x86-64-v4 -mprefer-vector-width=512)
  endif()
  add_host_kernels(mixed_avx2 0 AVX2 8 -DANYMD_CPU_TUNED -march=x86-64-v3)
  add_host_kernels(double_avx2 1 AVX2 8 -DANYMD_CPU_TUNED -march=x86-64-v3)
endif()
if(NOT ANYMD_AVX2_ONLY)
  add_host_kernels(mixed_baseline 0 BASELINE 8 -DANYMD_CPU_TUNED)
  add_host_kernels(double_baseline 1 BASELINE 8 -DANYMD_CPU_TUNED)
endif()
if(ANYMD_TEST_DEVICES)
  add_host_kernels(plain_32 0 ${test_vectors} 32 -O1 ${test_march} -DANYMD_PLAIN_KERNEL)
  foreach(lanes 32 64)
    add_host_kernels(mixed_${lanes} 0 ${test_vectors} ${lanes} -O1 ${test_march})
    add_host_kernels(double_${lanes} 1 ${test_vectors} ${lanes} -O1 ${test_march})
  endforeach()
endif()

include(src/offload/regions.cmake)

if(triples)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
    message(FATAL_ERROR "Offload devices need clang; other compilers build for the host only")
  endif()
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(llvm_libraries ${resources}/../.. REALPATH)
  list(JOIN triples "," triples)
  list(PREPEND offload_flags -fopenmp -fopenmp-version=51 -fopenmp-targets=${triples} -foffload-lto)

  add_library(small_regions OBJECT ${small_regions})
  set(objects small_regions)
  set(gpu_builds plain_offload mixed_offload double_offload)
  foreach(name ${gpu_builds})
    string(COMPARE EQUAL ${name} double_offload in_double)
    string(COMPARE EQUAL ${name} plain_offload plain)
    add_library(${name} OBJECT src/engine/kernels.c)
    target_compile_definitions(${name} PRIVATE ANYMD_KERNELS=md_${name} ANYMD_OFFLOAD
                               $<${in_double}:ANYMD_DOUBLE> $<${plain}:ANYMD_PLAIN_KERNEL>)
    target_compile_options(${name} PRIVATE -fopenmp-offload-mandatory)
    list(APPEND objects ${name})
    string(APPEND kernel_builds "X(md_${name}, ${in_double}, 1, MD_VECTORS_BASELINE, 0, ${plain})\n")
  endforeach()
  add_staged_gpu_builds()
  # The runtime wants an image of every object for every device, so those of the CPU device hold empty GPU images.
  set(test_builds "")
  if(ANYMD_TEST_DEVICES)
    foreach(precision mixed double)
      string(COMPARE EQUAL ${precision} double in_double)
      add_library(${precision}_test_device OBJECT src/engine/kernels.c)
      target_compile_definitions(${precision}_test_device PRIVATE ANYMD_KERNELS=md_${precision}_test_device
                                 $<${in_double}:ANYMD_DOUBLE>)
      target_compile_options(${precision}_test_device PRIVATE -fopenmp-offload-mandatory)
      list(APPEND test_builds ${precision}_test_device)
      list(APPEND objects ${precision}_test_device)
      string(APPEND kernel_builds "X(md_${precision}_test_device, ${in_double}, 2, MD_VECTORS_BASELINE, 0, 0)\n")
    endforeach()
  endif()
  # LLVM's OpenMP pass takes minutes on code that is not yet optimised, so it runs only when linking, and only
  # long enough to leave one call of the fused region's body. That is then inlined whatever its size. The search
  # for repeated loads waits for the link too, which halves the time to compile.
  foreach(target ${objects})
    set_target_properties(${target} PROPERTIES C_COMPILER_LAUNCHER "${CMAKE_COMMAND};-E;env;LIBRARY_PATH=${llvm_libraries}")
    target_compile_options(${target} PRIVATE ${kernel_flags} ${offload_flags} -fopenmp-cuda-mode
                           "SHELL:-include ${PROJECT_SOURCE_DIR}/src/offload/by_value.h"
                           -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism
                           "SHELL:-mllvm -openmp-opt-disable" "SHELL:-mllvm -enable-gvn-memdep=false")
  endforeach()
  # Device code is linked once, into plain objects, and not again for every test.
  string(REPLACE "SHELL:" "" link_flags "${offload_flags}")
  string(REPLACE " " ";" link_flags "${link_flags}")
  # With these, a user's own kernels are compiled and linked for the same devices.
  set(user_offload_flags ${link_flags} -L${llvm_libraries} -Wl,-rpath,${llvm_libraries} -Wno-unused-command-line-argument)
  list(JOIN nvidia_for_clang "," names)
  list(TRANSFORM user_offload_flags REPLACE "^--offload-arch=sm_.*" --offload-arch=${names})
  string(REGEX MATCH "^[0-9]+" clang_major ${CMAKE_C_COMPILER_VERSION})
  if(ANYMD_TEST_DEVICES)
    foreach(library ${OpenMP_omp_LIBRARY} -lm)
      list(APPEND link_flags -Xoffload-linker-${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu ${library})
    endforeach()
  endif()
  set(llvm_options
      -inline-threshold=100000000 -inline-cold-callsite-threshold=100000000 -openmp-opt-max-iterations=32
      -amdgpu-inline-max-bb=0
      # Otherwise scalar registers are spilled to vector registers that waiting lanes still need: wrong forces.
      -amdgpu-prealloc-sgpr-spill-vgprs
      # Otherwise every atomic add becomes a loop over the lanes.
      -amdgpu-atomic-optimizer-strategy=None)
  list(TRANSFORM llvm_options PREPEND -Wl,--offload-opt=)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  # Adds an object library's regions to the program, for every device. Further arguments go to the linker.
  function(link_device_code target)
    set(folder ${CMAKE_BINARY_DIR}/devices/${target})
    set(ptx "")
    if(nvidia)
      assemble_for_nvidia(ptx ${folder})
    endif()
    file(MAKE_DIRECTORY ${folder})
    add_custom_command(OUTPUT ${folder}/linked.o ${ptx} DEPENDS ${target} $<TARGET_OBJECTS:${target}>
                       WORKING_DIRECTORY ${folder} VERBATIM COMMAND_EXPAND_LISTS
                       COMMAND ${CMAKE_COMMAND} -E env PATH=${llvm_libraries}/../bin:$ENV{PATH} ANYMD_PTXAS=${usual_cuda}/bin/ptxas
                               ${CMAKE_C_COMPILER} -r -O3 -Wno-unused-command-line-argument ${link_flags} -L${llvm_libraries} -nostdlib
                               ${ARGN} ${ptx_keeping_flags} -Wl,--wrapper-jobs=${cores}
                               $<TARGET_OBJECTS:${target}> -lomptarget.devicertl -o linked.o)
    target_sources(core PRIVATE ${folder}/linked.o)
  endfunction()
  foreach(target small_regions ${gpu_builds})
    link_device_code(${target} ${llvm_options} ${${target}_link_options})
  endforeach()
  foreach(target ${test_builds}) # LLVM's OpenMP pass would take many minutes on their code
    link_device_code(${target} -Wl,--offload-opt=-openmp-opt-disable)
  endforeach()
  # The offload runtime is not linked, but loaded on first use.
  set_source_files_properties(src/offload/runtime.c src/offload/copies.c
                              PROPERTIES COMPILE_DEFINITIONS ANYMD_LLVM_LIBRARIES="${llvm_libraries}")
else()
  target_sources(core PRIVATE ${small_regions})
endif()

file(CONFIGURE OUTPUT generated/kernel_builds.inc CONTENT "${kernel_builds}")
file(CONFIGURE OUTPUT generated/portable_builds.inc CONTENT "${portable_builds}")
target_include_directories(core PRIVATE ${CMAKE_BINARY_DIR}/generated)
