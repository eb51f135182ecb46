# The parts that drive a library which is loaded at run time. Building one takes only that library's headers.

find_package(PkgConfig REQUIRED)

# keel_optional_part(FOLDER MODULE HEADER PACKAGE [LEAST_VERSION]) builds the folder of src/ if the header is
# found, by way of the pkg-config module or CMAKE_PREFIX_PATH. Otherwise it builds the folder's absent.c alone.
function(keel_optional_part folder module header package)
  string(TOUPPER KEEL_${module}_INCLUDE found)
  pkg_check_modules(${module} QUIET ${module})
  find_path(${found} ${header} HINTS ${${module}_INCLUDE_DIRS} DOC "The folder that holds ${header}")

  set(absent ${PROJECT_SOURCE_DIR}/src/${folder}/absent.c)
  file(GLOB present CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.c)
  list(REMOVE_ITEM present ${absent})
  if(ARGN AND ${module}_VERSION AND ${module}_VERSION VERSION_LESS "${ARGN}")
    keel_leave_out(${module} "${${module}_VERSION} was found, but ${ARGN} or later is needed")
    set_property(SOURCE ${present} PROPERTY HEADER_FILE_ONLY ON)
    return()
  elseif(NOT ${found})
    keel_leave_out(${module} "${header} was not found (on Debian it is in ${package})")
    set_property(SOURCE ${present} PROPERTY HEADER_FILE_ONLY ON)
    return()
  endif()

  set_property(SOURCE ${absent} PROPERTY HEADER_FILE_ONLY ON)
  if(NOT ${found} IN_LIST CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
    set_property(SOURCE ${present} APPEND PROPERTY COMPILE_OPTIONS -isystem${${found}})
  endif()
endfunction()

keel_optional_part(transport/ofi libfabric rdma/fabric.h libfabric-dev)
keel_optional_part(transport/ucx ucx ucp/api/ucp.h libucx-dev 1.13)
keel_optional_part(boot/pmix pmix pmix.h libpmix-dev)
