# Instruments Keel's own source for tools/coverage.

if(NOT KEEL_COVERAGE)
  return()
endif()

# Agents and ranks are often killed, and could write no counts at their exit. With %c, all processes of a
# program count straight into one mapped file.
set(counting -fprofile-instr-generate=${PROJECT_BINARY_DIR}/counts/%m%c.profraw)
add_library(keel_counted INTERFACE)
target_compile_options(keel_counted INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:${counting};-fcoverage-mapping;-fprofile-update=atomic;SHELL:-mllvm -runtime-counter-relocation>")
target_link_options(keel_counted INTERFACE ${counting})

target_link_libraries(keel_base PUBLIC keel_counted)
foreach(target keel_core keel_launch keel_cli keel_fortran)
  if(TARGET ${target})
    target_link_libraries(${target} PRIVATE keel_counted)
  endif()
endforeach()

# Counting would keep these from being vectorised.
set_property(SOURCE ${vector_kernels} ${scalar_kernels} APPEND PROPERTY COMPILE_OPTIONS
             -fno-profile-instr-generate -fno-coverage-mapping)

# The auditor has no libc to count with. This copy never runs, so that its lines are reported as missed.
add_library(keel_audit_lines OBJECT ${audit_sources})
target_link_libraries(keel_audit_lines PRIVATE keel_flags keel_counted)
target_compile_definitions(keel_audit_lines PRIVATE KEEL_HAS_FORTRAN=$<TARGET_EXISTS:keel_fortran>)
