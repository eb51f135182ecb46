cmake_minimum_required(VERSION 3.20)
project(Keel VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release or Debug" FORCE)
endif()
option(KEEL_WERROR "Treat warnings in the source as errors" OFF)
set(KEEL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(KEEL_COVERAGE "Count the lines that run, for make coverage; needs clang" OFF)
option(BUILD_TESTING "Configure the tests" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g")
set(CMAKE_C_FLAGS_DEBUG "-Og -g")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
if(KEEL_SANITIZE)
  add_compile_options(-fsanitize=${KEEL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  set(CMAKE_C_FLAGS_DEBUG "-Og -g1") # a report needs only lines
  add_link_options(-fsanitize=${KEEL_SANITIZE})
elseif(KEEL_COVERAGE)
  set(CMAKE_C_FLAGS_DEBUG "-Og -gdwarf-4") # valgrind cannot read clang's newer format
endif()

# The build tree has the shape of an installation: bin/, lib/ and include/.
set(KEEL_GENERATED ${PROJECT_BINARY_DIR}/generated)

# What every part of Keel's own source is compiled with.
add_library(keel_flags INTERFACE)
target_include_directories(keel_flags INTERFACE src ${KEEL_GENERATED})
target_compile_definitions(keel_flags INTERFACE KEEL_VERSION="${PROJECT_VERSION}")
target_compile_options(keel_flags INTERFACE -Wall -Wextra -fvisibility=hidden $<$<BOOL:${KEEL_WERROR}>:-Werror>)

# keel_layer(NAME FOLDER...) compiles every C file under the folders of src/ into the object library NAME.
function(keel_layer name)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC keel_flags)
  add_dependencies(${name} keel_generate)
endfunction()

# Says that a part is not built, now and in `keel info`.
function(keel_leave_out part reason)
  message(STATUS "Building without ${part}: ${reason}")
  set_property(GLOBAL APPEND_STRING PROPERTY keel_left_out "{\"${part}\", \"${reason}\"}, ")
endfunction()

include(cmake/network.cmake)
include(cmake/library.cmake)
include(cmake/fortran.cmake)
include(cmake/program.cmake)
include(cmake/helpers.cmake)
include(cmake/coverage.cmake)
include(cmake/share.cmake)
include(cmake/package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
