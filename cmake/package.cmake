# A binary tarball, a .deb and the release tarball of the source, all made by CPack.

set(CPACK_PACKAGE_NAME keel)
set(CPACK_PACKAGE_CONTACT "The Keel maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "MPI library and launcher")
set(CPACK_PACKAGE_FILE_NAME keel-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/package_kinds.cmake)
# Under the Makefile generator's name CPack would first build the whole tree again, tests included.
set(CPACK_CMAKE_GENERATOR Ninja)

# The .deb keeps the tree whole, where neither the loader nor the linker looks, and links to it from the usual places.
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
find_program(FILE_PROGRAM file)
if(DPKG_SHLIBDEPS AND FILE_PROGRAM)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Keel runs programs that were built for MPICH's ABI or the MPI-5 standard ABI,
and has compiler wrappers to build them. It installs beside other MPI libraries.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev, libfabric1 | libucx0, openssh-client")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, gfortran, libpmix2, environment-modules | lmod")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/postinst ${CMAKE_CURRENT_LIST_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# The source is all that is in its folder, but for build trees, caches and git's own files.
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME keel-${PROJECT_VERSION})
string(REGEX REPLACE "[][\\^$.*+?()|]" "\\\\\\0" source_pattern "${PROJECT_SOURCE_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/\\.git(/|$)" "^${source_pattern}/build[^/]*/"
                              "/__pycache__/" "/\\.mypy_cache/")
set(CPACK_KEEL_REVISION ${revision})

include(CPack)
