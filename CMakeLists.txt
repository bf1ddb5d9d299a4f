cmake_minimum_required(VERSION 3.25)
project(anymd VERSION 0.2.0 LANGUAGES C DESCRIPTION "Molecular dynamics for NAMD, Amber and GROMACS jobs")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions catch bugs that would otherwise be wrong numbers, so release builds keep them.
set(CMAKE_C_FLAGS_RELEASE "-O2")
# Lane types never cross a function's boundary, so their calling convention does not matter.
add_compile_options(-Wall -Wextra -Werror -Wno-psabi -fno-math-errno)
# The same objects go into the program and the shared library. Calls among them stay direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE ANYMD_VERSION="${PROJECT_VERSION}")
include_directories(src include)
include(src/engine/parts.cmake)

include(CTest)
find_package(OpenMP REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET fftw3 fftw3f jansson)
pkg_search_module(TCL REQUIRED IMPORTED_TARGET tcl8.6 tcl>=8.6)
include_directories(SYSTEM ${LIBRARIES_INCLUDE_DIRS}) # the kernels include FFTW's header
pkg_check_modules(NETCDF REQUIRED IMPORTED_TARGET netcdf)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "src/(cli/main|engine/kernels|replica/mpi_module|offload/rocm/adapter)\\.c$")
# These hold target regions that need no precision or wave width, so one build serves every device.
set(small_regions src/offload/probe.c src/offload/ceiling_kernels.c src/pairlist/rows.c
                  src/coupling/monte_carlo/molecules.c src/domain/moves.c)
list(TRANSFORM small_regions PREPEND ${PROJECT_SOURCE_DIR}/)
list(REMOVE_ITEM sources ${small_regions})
add_library(core STATIC ${sources})
target_link_libraries(core PUBLIC OpenMP::OpenMP_C PkgConfig::LIBRARIES PkgConfig::TCL m ${CMAKE_DL_LIBS})
# NetCDF and MPI are loaded on first use, by the name that linking them would record.
function(load_on_first_use package source)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${${package}_LINK_LIBRARIES} OUTPUT_VARIABLE header)
  string(REGEX MATCH "SONAME +([^\n]+)" line "${header}")
  set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES "${${package}_INCLUDE_DIRS}"
                              COMPILE_DEFINITIONS "ANYMD_${package}_LIBRARY=\"${CMAKE_MATCH_1}\"")
  set(${package}_SONAME ${CMAKE_MATCH_1} CACHE INTERNAL "")
endfunction()
load_on_first_use(NETCDF "src/format/amber/amber_netcdf.c;src/format/amber/netcdf_reader.c")
include(src/replica/mpi.cmake)
include(src/offload/kernels.cmake)

add_library(libanymd SHARED src/api/exports.map)
target_link_libraries(libanymd PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,core> INTERFACE m)
target_link_options(libanymd PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/api/exports.map)
set_target_properties(libanymd PROPERTIES OUTPUT_NAME anymd EXPORT_NAME anymd LINKER_LANGUAGE C
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/api/exports.map)

# The program holds the library, so that it is one file to copy.
add_executable(anymd src/cli/main.c)
target_link_libraries(anymd PRIVATE core)

# The library's examples, built on request and as a user would.
foreach(example sph step)
  add_executable(${example} EXCLUDE_FROM_ALL inputs/library/${example}.c)
  target_link_libraries(${example} PRIVATE libanymd)
  set_target_properties(${example} PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
endforeach()
list(JOIN user_offload_flags " " flags)
target_compile_options(sph PRIVATE "SHELL:${OpenMP_C_FLAGS} ${flags}")
target_link_options(sph PRIVATE "SHELL:${OpenMP_C_FLAGS} ${flags}")

add_custom_target(kernel-report COMMAND ${PROJECT_SOURCE_DIR}/bench/kernel_report.py $<TARGET_FILE:anymd> USES_TERMINAL)

include(src/package/package.cmake)

if(ANYMD_FUZZ)
  include(tests/fuzz/fuzz.cmake)
endif()
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
