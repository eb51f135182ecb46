# Chooses the tests of a sanitized tree. They get the label `sanitized`, and the target `sanitized_tests` builds
# what they need and no more.

# Patterns of the tests in which threads meet, be they the program's or the attendant.
set(THREADED_TESTS
    threads
    unit/attendant
    unit/bundles
    unit/ring
    mpi/info/mpich
    mpi/partitioned/mpich/n3
    mpi/sessions/mpich/n5,tss)

# Patterns of slow runs whose code other runs reach too. One run of 67 ranks stays, for what only a crowd does.
set(REPETITIVE_TESTS
    unit/schedule$
    unit/schedule_bounds
    mpi/coll_calls/mpich/n11
    mpi/coll_moves/mpich/n67
    mpi/coll_same_bits/mpich/n67
    mpi/traffic/mpich/n2,threads)

# Some tests ask for more memory than there is, and expect a refusal. A larger quarantine spends its time on fresh pages.
# Other tests crash on purpose, and expect Keel's report of it.
set(SANITIZER_SETTINGS
    ASAN_OPTIONS=allocator_may_return_null=1:quarantine_size_mb=16:handle_segv=0:handle_sigbus=0
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_LIST_DIR}/support/foreign_leaks.txt:print_suppressions=0)

set_property(SOURCE ../bench/probes/faults.c PROPERTY COMPILE_OPTIONS -fno-sanitize=null)

add_custom_target(sanitized_tests)
add_dependencies(sanitized_tests keel)

function(offer_to_sanitizer test target)
  list(JOIN THREADED_TESTS "|" threaded)
  list(JOIN REPETITIVE_TESTS "|" repetitive)
  if(NOT KEEL_SANITIZE OR test MATCHES ${repetitive})
    return()
  elseif(KEEL_SANITIZE STREQUAL thread AND NOT test MATCHES ${threaded})
    return()
  endif()
  set_property(TEST ${test} APPEND PROPERTY LABELS sanitized)
  add_dependencies(sanitized_tests ${target})
endfunction()

# Also those that only `make test-address` runs.
function(give_tests_sanitizer_settings)
  get_property(tests DIRECTORY PROPERTY TESTS)
  if(KEEL_SANITIZE)
    set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT ${SANITIZER_SETTINGS})
  endif()
endfunction()
