# NVIDIA code. The kernels have two code paths, and Clang compiles each for the oldest listed architecture that takes
# it. The others are assembled from that PTX. Their images and the newer PTX go into one package, which package.c
# carries inside the program.
set(ANYMD_NEWER_CUDA_PATH "" CACHE PATH "CUDA 13 tools, for GPUs after sm_90; by default cuda-13 in ANYMD_CUDA_PATH")
set(ANYMD_NEWER_CUDA_FROM 100 CACHE STRING "The first architecture that those tools assemble")
mark_as_advanced(ANYMD_NEWER_CUDA_FROM)
set(newest_for_clang 90)
set(second_code_path 80) # see __CUDA_ARCH__ in the sources

# Sets ${result} to the major version of the tools in a folder, or to nothing.
function(cuda_version result folder)
  execute_process(COMMAND ${folder}/bin/ptxas --version OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCH "release ([0-9]+)" text "${text}")
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

set(usual_cuda ${ANYMD_CUDA_PATH})
set(newer_cuda ${ANYMD_NEWER_CUDA_PATH})
if(NOT newer_cuda)
  set(newer_cuda ${usual_cuda}/cuda-13)
endif()
cuda_version(usual_cuda_version "${usual_cuda}")
cuda_version(newer_cuda_version "${newer_cuda}")
if(NOT usual_cuda_version MATCHES "^1[12]$")
  message(FATAL_ERROR "ANYMD_CUDA_PATH must hold CUDA 12's bin/ptxas. CUDA 13 goes in ANYMD_NEWER_CUDA_PATH.")
endif()

list(TRANSFORM nvidia REPLACE "^sm_" "" OUTPUT_VARIABLE numbers)
list(SORT numbers COMPARE NATURAL)
set(compiled_archs "")
set(assembled_archs "")
set(nvidia_for_clang "")
set(ptx_arch 0) # the newest that Clang compiles
foreach(number ${numbers})
  set(known ${number})
  if(number GREATER newest_for_clang)
    set(known ${newest_for_clang})
  endif()
  list(APPEND nvidia_for_clang sm_${known})
  if(NOT ptx_arch OR (ptx_arch LESS second_code_path AND NOT number LESS second_code_path))
    set(ptx_arch ${known})
    list(APPEND compiled_archs ${known})
  endif()
  if(number EQUAL ptx_arch)
    continue()
  elseif(number LESS ANYMD_NEWER_CUDA_FROM OR newer_cuda_version)
    list(APPEND assembled_archs ${number})
    set(source_of_${number} ${ptx_arch})
  elseif(ANYMD_GPU_ARCHS)
    message(FATAL_ERROR "sm_${number} needs CUDA 13's bin/ptxas in ANYMD_NEWER_CUDA_PATH")
  else()
    message(STATUS "Without CUDA 13's tools, sm_${number} runs from PTX that the driver compiles")
  endif()
endforeach()
list(REMOVE_DUPLICATES nvidia_for_clang)
set(nvidia ${compiled_archs} ${assembled_archs})
list(SORT nvidia COMPARE NATURAL)
list(TRANSFORM nvidia PREPEND sm_)
list(TRANSFORM compiled_archs PREPEND sm_)

set(ptx_keeping_flags -Xoffload-linker-nvptx64-nvidia-cuda -B${CMAKE_CURRENT_LIST_DIR}/keep_ptx)

macro(package_nvidia_image file number)
  set_property(GLOBAL APPEND PROPERTY nvidia_files ${file})
  set_property(GLOBAL APPEND PROPERTY nvidia_images
               --image=file=${file},triple=nvptx64-nvidia-cuda,arch=sm_${number},kind=openmp,cuda=${${tools}_version})
endmacro()

# With the same two steps that Clang takes. Sets ${ptx_files} to what keep_ptx/ptxas must leave in the folder.
function(assemble_for_nvidia ptx_files folder)
  list(TRANSFORM compiled_archs REPLACE "(.+)" ${folder}/\\1.s OUTPUT_VARIABLE files)
  set(${ptx_files} ${files} PARENT_SCOPE)
  set(tools usual_cuda)
  package_nvidia_image(${folder}/sm_${ptx_arch}.s ${ptx_arch})
  foreach(number ${assembled_archs})
    if(NOT number LESS ANYMD_NEWER_CUDA_FROM)
      set(tools newer_cuda)
    endif()
    set(ptx ${folder}/sm_${source_of_${number}}.s)
    set(stem ${folder}/sm_${number})
    add_custom_command(OUTPUT ${stem}.cubin DEPENDS ${ptx} VERBATIM
                       COMMAND ${${tools}}/bin/ptxas -O3 -c -arch sm_${number} ${ptx} -o ${stem}-unlinked.cubin
                       COMMAND ${${tools}}/bin/nvlink -arch sm_${number} ${stem}-unlinked.cubin -o ${stem}.cubin)
    package_nvidia_image(${stem}.cubin ${number})
  endforeach()
endfunction()

# Runs last, when every kernel has been named.
function(package_nvidia_images)
  get_property(files GLOBAL PROPERTY nvidia_files)
  get_property(images GLOBAL PROPERTY nvidia_images)
  set(package ${CMAKE_BINARY_DIR}/nvidia_images.bin)
  add_custom_command(OUTPUT ${package} DEPENDS ${files} VERBATIM
                     COMMAND ${llvm_libraries}/../bin/clang-offload-packager ${images} -o ${package})
  target_sources(core PRIVATE ${package})
  set_source_files_properties(src/offload/cuda/package.c PROPERTIES OBJECT_DEPENDS ${package} COMPILE_DEFINITIONS
      "ANYMD_CUDA_PACKAGE=\"${package}\"")
endfunction()
cmake_language(DEFER CALL package_nvidia_images)
