# Each file in targets/ is a program. It is a unit test, or libFuzzer's where KEEL_SANITIZE has fuzzer-no-link.

# The library and the keel program have some names in common, so they cannot share an archive.
add_library(keel_program_modules STATIC)
target_link_libraries(keel_program_modules PUBLIC keel_base keel_launch keel_cli)
set(TARGETS_IN_LIBRARY greetings packets pmi)

if(KEEL_SANITIZE MATCHES fuzzer)
  set(src ${PROJECT_SOURCE_DIR}/src)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${src}/boot/*.c ${src}/transport/net/*.c)
  list(FILTER sources EXCLUDE REGEX /pmix/client)
  file(GLOB more_sources CONFIGURE_DEPENDS ${src}/transport/*.c ${src}/mpi/dynamic/port_name.c
       ${src}/mpi/comm/acquaint.c ${src}/mpi/comm/common_network.c ${src}/mpi/comm/parley.c)
  add_library(fuzzed_core STATIC ${sources} ${more_sources})
  target_link_libraries(fuzzed_core PUBLIC keel_program_modules)
  # These fill large tables for every input, and tracing their comparisons would take most of the time.
  set_property(SOURCE ${src}/base/text.c ${src}/doctor/log/automaton.c ${src}/doctor/log/clean.c
               DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp)
  set(library_modules fuzzed_core)
  set(driver fuzz/libfuzzer.c)
else()
  set(library_modules keel_modules)
  set(driver fuzz/driver.c)
endif()

add_library(fuzz_driver OBJECT fuzz/fuzz.c ${driver})
target_include_directories(fuzz_driver PUBLIC .)
target_link_libraries(fuzz_driver PUBLIC keel_flags)
add_dependencies(fuzz_driver keel_generate)
add_custom_target(fuzz_targets)

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/targets/*.c)
# Stand-ins have fixed signatures.
set_property(SOURCE ${fuzz_sources} APPEND PROPERTY COMPILE_OPTIONS -Wno-unused-parameter)
foreach(source ${fuzz_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  add_dependencies(fuzz_targets fuzz_${name})
  target_compile_definitions(fuzz_${name} PRIVATE RULES_FOLDER="${PROJECT_SOURCE_DIR}/share/rules")
  if(name IN_LIST TARGETS_IN_LIBRARY)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_driver ${library_modules})
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_driver keel_program_modules)
  endif()
  if(KEEL_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_test(NAME unit/fuzz_${name} COMMAND fuzz_${name})
    set_tests_properties(unit/fuzz_${name} PROPERTIES TIMEOUT ${TEST_SECONDS} LABELS unit ENVIRONMENT ${OWN_HISTORY})
    offer_to_sanitizer(unit/fuzz_${name} fuzz_${name})
  endif()
endforeach()
