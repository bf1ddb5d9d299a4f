# Builds adapter.c, which load.c carries inside the program. It is linked against an empty library of ROCm's name.
set(folder ${CMAKE_BINARY_DIR}/rocm)
file(CONFIGURE OUTPUT ${folder}/empty.c CONTENT "typedef int nothing;\n")
add_library(rocm_name SHARED ${folder}/empty.c)
add_library(rocm_adapter MODULE src/offload/rocm/adapter.c)
set_target_properties(rocm_name rocm_adapter PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder} NO_SONAME ON SKIP_BUILD_RPATH ON)
target_link_options(rocm_name PRIVATE LINKER:-soname,libhsa-runtime64.so.1)
target_link_options(rocm_adapter PRIVATE LINKER:-soname,libhsa-runtime64.so,--no-as-needed,--strip-all $<TARGET_FILE:rocm_name>)
target_link_libraries(rocm_adapter PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(rocm_adapter rocm_name)
add_dependencies(core rocm_adapter)
set_source_files_properties(src/offload/rocm/load.c PROPERTIES OBJECT_DEPENDS ${folder}/librocm_adapter.so
                            COMPILE_DEFINITIONS "ANYMD_ROCM_ADAPTER=\"${folder}/librocm_adapter.so\"")
