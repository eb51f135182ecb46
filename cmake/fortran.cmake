# The Fortran library, its modules and its compiler wrappers. The modules are gfortran's.

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
else()
  unset(CMAKE_Fortran_COMPILER CACHE) # so that one that is installed later is found
endif()
if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU OR CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 8)
  keel_leave_out(fortran "gfortran 8 or later was not found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS src/fortran/*.c)
add_library(keel_fortran SHARED ${sources} ${fortran_wrappers} ${KEEL_GENERATED}/fortran/modules.f90)
add_dependencies(keel_fortran keel_generate)
target_include_directories(keel_fortran PRIVATE src)
target_compile_options(keel_fortran PRIVATE
  $<$<COMPILE_LANGUAGE:C>:-Wall -Wextra -Wno-unused-parameter -fvisibility=hidden $<$<BOOL:${KEEL_WERROR}>:-Werror>>
  $<$<COMPILE_LANGUAGE:Fortran>:-ffree-line-length-none>)
# Nothing in a wrapper is worth a debugger's look, or the time to optimise it further.
set_source_files_properties(${fortran_wrappers} PROPERTIES COMPILE_OPTIONS "-O1;-g0")
target_link_libraries(keel_fortran PUBLIC keel_mpich)
target_link_options(keel_fortran PRIVATE ${KEEL_GENERATED}/fortran/aliases.ld LINKER:--as-needed,-z,nodelete)
set_target_properties(keel_fortran PROPERTIES OUTPUT_NAME mpifort SOVERSION 12 LIBRARY_OUTPUT_DIRECTORY ${tree}/lib
  LINKER_LANGUAGE C LINK_DEPENDS ${KEEL_GENERATED}/fortran/aliases.ld INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF
  Fortran_MODULE_DIRECTORY ${tree}/include BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
install(TARGETS keel_fortran LIBRARY DESTINATION lib)
install(FILES ${tree}/include/mpif.h ${tree}/include/mpi.mod ${tree}/include/mpi_f08.mod DESTINATION include)

foreach(name mpichfort mpifort_gnu_91 mpifort_gnu_110 mpifort_gnu_123)
  keel_alias(lib libmpifort.so.12 lib${name}.so.12)
endforeach()

# mpif.h has no interfaces, and from version 10 on gfortran refuses a file that gives one routine buffers of two types.
if(CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 10)
  set(gfortran_flags -fallow-argument-mismatch)
endif()
# CMake prefers the name f95, which on another machine may be missing, or be another compiler.
string(REGEX REPLACE "^/usr/bin/f95$" gfortran wrapped_fortran ${CMAKE_Fortran_COMPILER})
keel_wrapper(mpifort ${wrapped_fortran} fc "mpifort mpi" include)
unset(gfortran_flags)
keel_alias(bin mpifort mpif90)
keel_alias(bin mpifort mpif77)
