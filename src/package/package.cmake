# Installs the program, the library, the manual and the examples, and describes the packages that hold them.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})

# An installed tree may be moved. The OpenMP runtime stays where it was linked from, unless it is put beside libanymd.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set(runtime_folders ${OpenMP_C_LIBRARIES})
list(TRANSFORM runtime_folders REPLACE "/[^/]*$" "")
list(REMOVE_ITEM runtime_folders ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
set(program_path $ORIGIN/${bin_to_lib} ${runtime_folders})
set(library_path $ORIGIN ${runtime_folders})
# The run path is set once. One that is rewritten on installing has empty entries, which mean the working folder.
set_target_properties(anymd PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${program_path}")
set_target_properties(libanymd PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${library_path}")

install(TARGETS anymd)

# One script under each engine's name, beside a link to the program.
set(drop_in ${CMAKE_INSTALL_LIBEXECDIR}/anymd)
foreach(name gmx gmx_mpi gmx_d sander sander.MPI pmemd pmemd.MPI pmemd.cuda pmemd.cuda.MPI namd2 namd3)
  configure_file(${here}/drop-in.sh drop-in/${name} COPYONLY)
  install(PROGRAMS ${here}/drop-in.sh DESTINATION ${drop_in} RENAME ${name})
endforeach()
file(RELATIVE_PATH bin_to_drop_in ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/anymd)
file(RELATIVE_PATH drop_in_to_program ${CMAKE_INSTALL_FULL_LIBEXECDIR}/anymd ${CMAKE_INSTALL_FULL_BINDIR}/anymd)
set_source_files_properties(src/cli/drop_in.c PROPERTIES COMPILE_DEFINITIONS ANYMD_DROP_IN_FOLDER="${bin_to_drop_in}")
file(CREATE_LINK ../anymd ${PROJECT_BINARY_DIR}/drop-in/anymd SYMBOLIC)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
file(CREATE_LINK ${drop_in_to_program} ${PROJECT_BINARY_DIR}/package/anymd SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/package/anymd DESTINATION ${drop_in})

install(TARGETS libanymd EXPORT anymd INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/anymd TYPE INCLUDE)
install(DIRECTORY inputs/ DESTINATION ${CMAKE_INSTALL_DATADIR}/anymd/examples USE_SOURCE_PERMISSIONS
        PATTERN *-out.* EXCLUDE)
install(DIRECTORY python/anymd DESTINATION ${CMAKE_INSTALL_DATADIR}/anymd/python PATTERN __pycache__ EXCLUDE)
install(FILES docs/anymd.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs TYPE DOC PATTERN anymd.1 EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/anymd)
configure_file(${here}/anymdConfig.cmake.in package/anymdConfig.cmake @ONLY)
write_basic_package_version_file(package/anymdConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT anymd NAMESPACE anymd:: FILE anymdTargets.cmake DESTINATION ${cmake_folder})
install(FILES ${PROJECT_BINARY_DIR}/package/anymdConfig.cmake ${PROJECT_BINARY_DIR}/package/anymdConfigVersion.cmake
        DESTINATION ${cmake_folder})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN user_offload_flags " " user_offload_line)
configure_file(${here}/anymd.pc.in package/anymd.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/anymd.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB) # bundle.py and archives.sh make the tarball and the wheel
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
set(CPACK_PACKAGE_CONTACT "The anymd authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY ${PROJECT_DESCRIPTION})
set(CPACK_PACKAGE_DESCRIPTION "The program, the library with its headers, and example jobs.
They link FFTW, and so may be distributed only under the GNU GPL, version 2 or later.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# What is linked is found by dpkg-shlibdeps; libtcl8.6 holds Tcl's script library too. NetCDF is only loaded, and
# Debian names its package after its soname.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(REPLACE ".so." "" CPACK_DEBIAN_PACKAGE_DEPENDS ${NETCDF_SONAME})
if(archs)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS liboffload-22)
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openmpi-bin)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
