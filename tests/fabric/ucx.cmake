# The strict UCX (see ucx_strict.h), as tests/fabric/ucx/libucp.so.0, and a program that breaks its rules.

find_library(SYSTEM_UCX libucp.so.0 HINTS ${ucx_LIBRARY_DIRS})
if(NOT SYSTEM_UCX OR NOT KEEL_UCX_INCLUDE OR ucx_VERSION VERSION_LESS 1.13)
  return()
endif()

set(folder ${CMAKE_CURRENT_LIST_DIR})
add_library(strict_ucx SHARED ${folder}/ucx_memory.c ${folder}/ucx_progress.c ${folder}/ucx_real.c
                              ${folder}/ucx_requests.c)
target_compile_definitions(strict_ucx PRIVATE SYSTEM_UCX="${SYSTEM_UCX}")
target_compile_options(strict_ucx PRIVATE -Wall -Wextra)
target_include_directories(strict_ucx PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(strict_ucx PROPERTIES OUTPUT_NAME ucp SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fabric/ucx)

add_executable(ucx_offender ${folder}/ucx_offender.c)
target_link_libraries(ucx_offender PRIVATE keel_modules)
set_target_properties(ucx_offender PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fabric/ucx)

foreach(target strict_ucx ucx_offender)
  target_include_directories(${target} SYSTEM PRIVATE ${KEEL_UCX_INCLUDE})
endforeach()
