# What build systems, shells and people look for in an installation. The build tree gets all but the manual.

# pkg-config

function(keel_pkg_config name language libraries include_folder)
  configure_file(share/keel.pc.in ${tree}/lib/pkgconfig/${name}.pc @ONLY)
  install(FILES ${tree}/lib/pkgconfig/${name}.pc DESTINATION lib/pkgconfig)
  foreach(alias ${ARGN})
    keel_alias(lib/pkgconfig ${name}.pc ${alias}.pc)
  endforeach()
endfunction()

# The other names are those that Debian and CMake's FindMPI use for whichever MPI is the default.
keel_pkg_config(keel "C and C++" -lmpi include mpi mpi-c mpi-cxx)
keel_pkg_config(keel-abi "C and C++, with the standard ABI" -lmpi_abi include/mpi_abi)
if(TARGET keel_fortran)
  keel_pkg_config(keel-fort gfortran "-lmpifort -lmpi" include mpi-fort)
endif()

# The environment module, and completion

function(keel_share_file source folder name)
  configure_file(${source} ${tree}/${folder}/${name} COPYONLY)
  install(FILES ${tree}/${folder}/${name} DESTINATION ${folder})
endfunction()

keel_share_file(share/module.tcl share/modulefiles/keel ${PROJECT_VERSION})
keel_share_file(share/completion.bash share/bash-completion/completions keel)

# Manual pages

if(CMAKE_CROSSCOMPILING)
  message(STATUS "Building without manual pages: they are made by running keel")
else()
  file(GLOB wrappers ${tree}/bin/mpic* ${tree}/bin/mpif*)
  add_custom_command(
    OUTPUT manual.stamp
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/share/manual_pages.py ${tree} ${PROJECT_VERSION}
    COMMAND ${CMAKE_COMMAND} -E touch manual.stamp
    DEPENDS keel ${wrappers} share/manual_pages.py
    COMMENT "Making the manual pages from --help"
    VERBATIM)
  add_custom_target(keel_manual ALL DEPENDS manual.stamp)
  install(DIRECTORY ${tree}/share/man DESTINATION share)
endif()

install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/keel)
install(DIRECTORY docs examples DESTINATION share/doc/keel)
foreach(folder src/api src/fortran share/rules tests tests/failures) # the manual links to these pages
  install(FILES ${folder}/README.md DESTINATION share/doc/keel/${folder})
endforeach()
