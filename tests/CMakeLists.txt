# Every C file in unit/ and mpi/, and every Python file in system/, is a test: see README.md beside this file.

find_package(PkgConfig REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE OFF) # it is for the libraries, and slows every link

set(TEST_SECONDS 120)
if(KEEL_SANITIZE)
  set(TEST_SECONDS 300)
endif()
# No test sees or changes the user's history of nodes.
set(OWN_HISTORY KEEL_STATE_DIR=${CMAKE_CURRENT_BINARY_DIR}/state)

# An archive, so that a unit test links only the modules it uses.
add_library(keel_modules STATIC)
target_link_libraries(keel_modules PUBLIC keel_base keel_core keel_launch)

include(sanitizers.cmake)
include(emulation.cmake)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(unit_${name} ${source})
  target_include_directories(unit_${name} PRIVATE .)
  target_link_libraries(unit_${name} PRIVATE keel_modules PkgConfig::CMOCKA)
  add_test(NAME unit/${name} COMMAND unit_${name})
  set_tests_properties(unit/${name} PROPERTIES TIMEOUT ${TEST_SECONDS} LABELS unit ENVIRONMENT ${OWN_HISTORY})
  offer_to_sanitizer(unit/${name} unit_${name})
  offer_to_emulator(unit/${name} unit_${name})
endforeach()

include(fuzz/fuzz.cmake)

# The simulation of collectives on large machines: a unit test is its quick form, and a program its long one.
add_library(keel_scale STATIC scale/bounds.c scale/experiment.c scale/timeline.c)
target_include_directories(keel_scale PUBLIC .)
target_link_libraries(keel_scale PUBLIC keel_modules)
target_link_libraries(unit_schedule_bounds PRIVATE keel_scale)
add_executable(simulate_collectives scale/main.c)
target_link_libraries(simulate_collectives PRIVATE keel_scale)

# Builds an MPI program as tests/ABI/NAME, for both ABIs.
function(add_mpi_program name source)
  foreach(abi mpich standard)
    add_executable(${abi}_${name} ${source})
    target_include_directories(${abi}_${name} PRIVATE .)
    target_link_libraries(${abi}_${name} PRIVATE keel_${abi} m pthread)
    set_target_properties(${abi}_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${abi})
  endforeach()
endfunction()

include(networks.cmake)

# A line " * Run: -n 3 --survive KEEL_X=1 -- arguments" in the program's first comment is one test under each ABI.
function(add_mpi_runs name source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} runs REGEX "^ \\* Run: ")
  if(NOT runs)
    message(FATAL_ERROR "${source} has no 'Run:' line")
  endif()
  foreach(run ${runs})
    string(REGEX MATCH "Run: -n ([0-9]+)( --survive)?(( [A-Z_]+=[^ ]+)*)( -- (.*))?$" well_formed "${run}")
    if(NOT well_formed)
      message(FATAL_ERROR "${source}: cannot read '${run}'")
    endif()
    set(ranks ${CMAKE_MATCH_1})
    separate_arguments(options UNIX_COMMAND "${CMAKE_MATCH_2}")
    separate_arguments(environment UNIX_COMMAND "${CMAKE_MATCH_3}")
    separate_arguments(arguments UNIX_COMMAND "${CMAKE_MATCH_6}")
    string(JOIN "," variant n${ranks} ${options} ${environment} ${arguments})
    foreach(abi mpich standard)
      set(test mpi/${name}/${abi}/${variant})
      add_test(NAME ${test} COMMAND ${TEST_LAUNCHER} run -n ${ranks} ${options}
               ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${abi}_${name}> ${arguments})
      set_tests_properties(${test} PROPERTIES TIMEOUT ${TEST_SECONDS} LABELS "mpi;${abi}"
                           ENVIRONMENT "${OWN_HISTORY};${environment}")
    endforeach()
    offer_to_sanitizer(mpi/${name}/mpich/${variant} mpich_${name})
    offer_to_emulator(mpi/${name}/mpich/${variant} mpich_${name})
    add_network_runs(${name} ${variant} ${ranks} "${options}" "${environment}" ${arguments})
  endforeach()
endfunction()

file(GLOB mpi_sources CONFIGURE_DEPENDS mpi/*.c)
foreach(source ${mpi_sources})
  get_filename_component(name ${source} NAME_WE)
  add_mpi_program(${name} ${source})
  add_mpi_runs(${name} ${source})
endforeach()

file(GLOB helper_sources CONFIGURE_DEPENDS programs/*.c ../bench/probes/*.c ../examples/*.c)
foreach(source ${helper_sources})
  get_filename_component(name ${source} NAME_WE)
  add_mpi_program(${name} ${source})
endforeach()

include(fabric/ofi.cmake)
include(fabric/ucx.cmake)
include(kills/kills.cmake)
include(refuser/refuser.cmake)

# A line "Long: 20 minutes" in a system test's first comment gives it a long form, with that time limit.
function(add_long_form name source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} line REGEX "^Long: [0-9]+ minutes")
  if(NOT line MATCHES "([0-9]+)")
    return()
  endif()
  math(EXPR seconds "${CMAKE_MATCH_1} * 60")
  string(REGEX REPLACE "^test_" "long/" test ${name})
  add_test(NAME ${test} CONFIGURATIONS long COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(${test} PROPERTIES TIMEOUT ${seconds} LABELS long RUN_SERIAL ON
                       ENVIRONMENT "TREE=${PROJECT_BINARY_DIR};LONG=1")
endfunction()

file(GLOB system_tests CONFIGURE_DEPENDS system/test_*.py)
foreach(source ${system_tests})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "system/" test ${name})
  add_test(NAME ${test} COMMAND Python3::Interpreter -B -m unittest -v ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/system)
  set_tests_properties(${test} PROPERTIES TIMEOUT 300 LABELS system ENVIRONMENT "TREE=${PROJECT_BINARY_DIR}")
  add_long_form(${name} ${source})
endforeach()
# It builds Keel once more, so it starts early and has the cores to itself.
set_tests_properties(system/installing PROPERTIES TIMEOUT 900 PROCESSORS 2 COST 100)

give_tests_sanitizer_settings()
