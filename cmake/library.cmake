# The MPI libraries, their headers and their compiler wrappers.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(api ${PROJECT_SOURCE_DIR}/src/api)
set(tree ${PROJECT_BINARY_DIR})
file(MAKE_DIRECTORY ${tree}/bin ${tree}/lib)

# The fast path is written as small functions in several layers, and relies on being inlined across files.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT KEEL_CAN_INLINE)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT can_inline LANGUAGES C)
  set(KEEL_CAN_INLINE ${can_inline} CACHE INTERNAL "Whether link-time optimisation works")
  if(NOT can_inline)
    keel_leave_out("link-time optimisation" "it fails with this compiler (clang needs llvm-ar), so small messages are slower")
  endif()
endif()
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ${KEEL_CAN_INLINE})

# Generated sources

set(revision unknown)
if(EXISTS ${PROJECT_SOURCE_DIR}/.git/logs/HEAD)
  execute_process(COMMAND git rev-parse --short=12 HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                  OUTPUT_VARIABLE revision OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS .git/logs/HEAD)
elseif(EXISTS ${PROJECT_SOURCE_DIR}/REVISION) # of a release tarball
  file(STRINGS ${PROJECT_SOURCE_DIR}/REVISION revision LIMIT_COUNT 1)
endif()
configure_file(cmake/build.h.in ${KEEL_GENERATED}/base/build.h @ONLY)

file(GLOB generator_inputs CONFIGURE_DEPENDS ${api}/generator/*.py ${api}/generator/*/*.py ${api}/table/*
     ${api}/header/* ${api}/*/types.h ${PROJECT_SOURCE_DIR}/src/fortran/*.in)
file(GLOB chapters CONFIGURE_DEPENDS RELATIVE ${api}/table ${api}/table/*.api)
list(TRANSFORM chapters REPLACE "(.+)\\.api" "${KEEL_GENERATED}/bindings/\\1.c" OUTPUT_VARIABLE bindings)
list(TRANSFORM chapters REPLACE "(.+)\\.api" "${KEEL_GENERATED}/fortran/\\1.c" OUTPUT_VARIABLE fortran_wrappers)
add_custom_command(
  OUTPUT ${KEEL_GENERATED}/stamp
  BYPRODUCTS ${bindings} ${KEEL_GENERATED}/base/constants.h ${tree}/include/mpi.h ${tree}/include/mpi_abi/mpi.h
             ${tree}/include/mpi-ext.h ${tree}/include/mpi_abi/mpi-ext.h
             ${KEEL_GENERATED}/mpich/abi_constants.h ${KEEL_GENERATED}/mpich/abi_names.h
             ${KEEL_GENERATED}/standard/abi_constants.h ${KEEL_GENERATED}/standard/abi_names.h
             ${fortran_wrappers} ${KEEL_GENERATED}/fortran/modules.f90 ${KEEL_GENERATED}/fortran/aliases.ld
             ${tree}/include/mpif.h
  COMMAND Python3::Interpreter -B -m generator ${tree} ${PROJECT_VERSION}
  COMMAND ${CMAKE_COMMAND} -E touch ${KEEL_GENERATED}/stamp
  DEPENDS ${generator_inputs}
  WORKING_DIRECTORY ${api}
  COMMENT "Generating headers and bindings from the API table"
  VERBATIM)
add_custom_target(keel_generate DEPENDS ${KEEL_GENERATED}/stamp)

# Libraries

target_compile_options(keel_flags INTERFACE -ffunction-sections -fdata-sections)
# Where it knows a bound on the length, GCC would replace memcpy() and memset() by `rep movsq` and `rep stosq`,
# which take several times as long on short data. The auditor has no libc to call.
if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(has_libc $<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,keel_audit>>)
  target_compile_options(keel_flags INTERFACE $<${has_libc}:-mstringop-strategy=libcall>)
endif()
keel_layer(keel_base base)
keel_layer(keel_core boot datatype transport msg coll mpi)
include(${CMAKE_CURRENT_LIST_DIR}/kernels.cmake)

# Gives a file of the tree another name in its folder, there and in an installation.
function(keel_alias folder file alias)
  file(CREATE_LINK ${file} ${tree}/${folder}/${alias} SYMBOLIC)
  install(FILES ${tree}/${folder}/${alias} DESTINATION ${folder})
endfunction()

# keel_ABI is the core with that ABI's bindings. Linking to it also brings its mpi.h.
function(keel_library abi name soversion include_folder)
  file(GLOB sources CONFIGURE_DEPENDS ${api}/binding/*.c ${api}/glue/*.c ${api}/${abi}/*.c)
  add_library(keel_${abi} SHARED ${sources} ${bindings})
  add_dependencies(keel_${abi} keel_generate)
  target_include_directories(keel_${abi} PRIVATE ${api}/${abi} ${KEEL_GENERATED}/${abi}
                             INTERFACE ${tree}/${include_folder})
  target_link_libraries(keel_${abi} PRIVATE keel_base keel_core)
  target_link_options(keel_${abi} PRIVATE LINKER:--gc-sections,--as-needed,--undefined=keel_ident)
  target_link_options(keel_${abi} PRIVATE LINKER:-z,nodelete) # its signal handler must outlast a dlclose()
  if(NOT KEEL_SANITIZE) # clang leaves a sanitizer's functions for the program to bring
    target_link_options(keel_${abi} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(keel_${abi} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion}
                        LIBRARY_OUTPUT_DIRECTORY ${tree}/lib)
  install(TARGETS keel_${abi} LIBRARY DESTINATION lib)
  install(FILES ${tree}/${include_folder}/mpi.h ${tree}/${include_folder}/mpi-ext.h DESTINATION ${include_folder})
endfunction()

keel_library(mpich mpi 12 include)
keel_library(standard mpi_abi 1 include/mpi_abi)

# The names under which Debian and Cray ship MPICH.
foreach(name mpich mpi_gnu_91 mpi_gnu_110 mpi_gnu_123 mpi_cray mpi_intel mpi_nvidia mpi_amd)
  keel_alias(lib libmpi.so.12 lib${name}.so.12)
endforeach()

# Compiler wrappers

function(keel_wrapper name compiler override_flag library include_folder)
  string(TOUPPER ${override_flag} override_variable)
  configure_file(${api}/wrapper/mpicc.in ${tree}/bin/${name} @ONLY)
  install(PROGRAMS ${tree}/bin/${name} DESTINATION bin)
endfunction()

# Build scripts, such as Charm++'s, tell the compiler by its name in `-show` and in its messages, and know
# nothing of `cc`. On a Cray, `cc` also links another MPI.
find_program(KEEL_GCC gcc)
if(KEEL_GCC)
  set(wrapped_c gcc)
  set(wrapped_cxx g++)
else()
  set(wrapped_c cc)
  set(wrapped_cxx c++)
endif()

keel_wrapper(mpicc ${wrapped_c} cc mpi include)
keel_wrapper(mpicxx ${wrapped_cxx} cxx mpi include)
keel_wrapper(mpicc_abi ${wrapped_c} cc mpi_abi include/mpi_abi)
keel_wrapper(mpicxx_abi ${wrapped_cxx} cxx mpi_abi include/mpi_abi)
keel_alias(bin mpicxx mpic++)
