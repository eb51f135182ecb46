# The keel program, its other names, and the auditor that it puts into every rank.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(LAUNCH_LIBRARIES REQUIRED IMPORTED_TARGET hwloc>=2.1 libevent_core libelf)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.8)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib>=1.2.9)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.30)

keel_layer(keel_launch launch doctor)
target_link_libraries(keel_launch PUBLIC PkgConfig::LAUNCH_LIBRARIES PkgConfig::JANSSON PkgConfig::ZLIB
                      PkgConfig::PCRE2 Threads::Threads)

get_property(left_out GLOBAL PROPERTY keel_left_out)
configure_file(cmake/left_out.h.in ${KEEL_GENERATED}/cli/left_out.h @ONLY)
keel_layer(keel_cli cli)
target_link_libraries(keel_cli PUBLIC PkgConfig::LAUNCH_LIBRARIES PkgConfig::JANSSON ${CMAKE_DL_LIBS})

if(KEEL_SANITIZE) # the sanitizers bring their own
  set_property(SOURCE src/cli/allocator.c PROPERTY HEADER_FILE_ONLY ON)
endif()

# The auditor runs inside the loader, with no libc and so with nothing that needs a run-time library.
file(GLOB audit_sources CONFIGURE_DEPENDS src/audit/*.c)
add_library(keel_audit MODULE ${audit_sources})
target_link_libraries(keel_audit PRIVATE keel_flags)
target_compile_definitions(keel_audit PRIVATE KEEL_HAS_FORTRAN=$<TARGET_EXISTS:keel_fortran>)
target_compile_options(keel_audit PRIVATE -ffreestanding -fno-stack-protector -fno-sanitize=all)
target_link_options(keel_audit PRIVATE -nostdlib -fno-sanitize=all LINKER:--no-undefined LINKER:-z,noseparate-code)
set_target_properties(keel_audit PROPERTIES PREFIX "" OUTPUT_NAME audit
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/keel)

# Callbacks of the event loop, the loader and the flag table have fixed signatures.
foreach(target keel_launch keel_cli keel_audit)
  get_target_property(sources ${target} SOURCES)
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -Wno-unused-parameter)
endforeach()

add_executable(keel)
target_link_libraries(keel PRIVATE keel_cli keel_launch keel_base)
set_target_properties(keel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_dependencies(keel keel_audit keel_tracer)
if(NOT KEEL_SANITIZE) # no sanitized test runs these, and the examiner needs a second MPI library
  add_dependencies(keel keel_examiner keel_survey)
endif()

install(TARGETS keel RUNTIME DESTINATION bin)
install(TARGETS keel_audit LIBRARY DESTINATION lib/keel)
keel_alias(bin keel mpiexec)
keel_alias(bin keel mpirun)

# The rules of `keel explain` are copied, not linked, so that the build tree can be moved.
file(GLOB rule_files CONFIGURE_DEPENDS share/rules/*)
set(rule_copies ${PROJECT_BINARY_DIR}/share/keel/rules)
add_custom_command(OUTPUT rules.stamp DEPENDS ${rule_files} share/rules COMMENT "Copying the rules"
                   COMMAND ${CMAKE_COMMAND} -E rm -rf ${rule_copies}
                   COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/share/rules ${rule_copies}
                   COMMAND ${CMAKE_COMMAND} -E touch rules.stamp)
add_custom_target(keel_rules DEPENDS rules.stamp)
add_dependencies(keel keel_rules)
install(DIRECTORY share/rules DESTINATION share/keel)
