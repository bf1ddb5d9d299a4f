# The fuzzer: the library's sources once more, with sanitizers, without kernels, and confined to one folder.
file(CONFIGURE OUTPUT fuzz-generated/kernel_builds.inc CONTENT "X(fuzz_kernels, 0, 0, MD_VECTORS_BASELINE, 8, 0)\n")
add_executable(fuzzer ${sources} ${small_regions} tests/fuzz/targets.c tests/fuzz/fuzzer.c)
target_include_directories(fuzzer PRIVATE tests ${CMAKE_BINARY_DIR}/fuzz-generated)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-Dfopen=fuzz_fopen;-Daccess=fuzz_access")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE -O1 -gline-tables-only ${sanitizers})
target_link_options(fuzzer PRIVATE ${sanitizers} LINKER:--wrap=md_job_start,--wrap=md_engine_launch)
target_link_libraries(fuzzer PRIVATE OpenMP::OpenMP_C PkgConfig::LIBRARIES PkgConfig::TCL m ${CMAKE_DL_LIBS})
