# The interpreter, under the name of ROCm's runtime. check.py runs the tests on it.
find_library(LLVM_SHARED_LIBRARY NAMES libLLVM-${clang_major}.so libLLVM.so HINTS ${llvm_libraries})
if(NOT LLVM_SHARED_LIBRARY OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  message(STATUS "The AMD interpreter needs x86-64 and LLVM's shared library, and is left out")
  return()
endif()
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(amd_interpreter SHARED ${sources})
set_target_properties(amd_interpreter PROPERTIES OUTPUT_NAME hsa-runtime64 SUFFIX .so.1)
# Integers wrap and products are rounded, as on the GPU.
target_compile_options(amd_interpreter PRIVATE -flto -march=x86-64-v3 -fwrapv -ffp-contract=off -fno-strict-aliasing)
target_link_options(amd_interpreter PRIVATE -flto -fuse-ld=lld LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(amd_interpreter PRIVATE ${LLVM_SHARED_LIBRARY} m)
