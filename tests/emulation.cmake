# Chooses the tests of a tree that is built for another processor. They get the label `emulated`, and the target
# `emulated_tests` builds what they need and no more.

# qemu-user cannot start processes in the way that the launcher does.
set(TEST_LAUNCHER keel CACHE STRING "What starts the programs of mpi/. Under an emulator, the machine's own keel")

# Patterns of the tests in which Keel itself starts a program, which would then have no emulator.
set(UNEMULATED_TESTS unit/locate mpi/spawn/)

add_custom_target(emulated_tests)
add_dependencies(emulated_tests keel)

function(offer_to_emulator test target)
  list(JOIN UNEMULATED_TESTS "|" unemulated)
  if(NOT CMAKE_CROSSCOMPILING_EMULATOR OR test MATCHES ${unemulated})
    return()
  endif()
  set_property(TEST ${test} APPEND PROPERTY LABELS emulated)
  set_property(TEST ${test} PROPERTY TIMEOUT 600)
  add_dependencies(emulated_tests ${target})
endfunction()
