# The programs in lib/keel/ that `keel` runs.

# It loads the network libraries for `keel info`. Of the core, the linker keeps only what that takes.
add_executable(keel_survey src/survey/main.c)
target_link_libraries(keel_survey PRIVATE keel_base keel_core)
target_link_options(keel_survey PRIVATE LINKER:--gc-sections,--as-needed)
set_target_properties(keel_survey PROPERTIES OUTPUT_NAME survey RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/keel)

# It reads stacks and debug information for an agent. The C++ library is there for its demangler.
pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw>=0.170)
file(GLOB tracer_sources CONFIGURE_DEPENDS src/tracer/*.c)
set_property(SOURCE ${tracer_sources} APPEND PROPERTY COMPILE_OPTIONS -Wno-unused-parameter)
add_executable(keel_tracer ${tracer_sources})
target_link_libraries(keel_tracer PRIVATE keel_base PkgConfig::LIBDW -l:libstdc++.so.6)
target_link_options(keel_tracer PRIVATE LINKER:--gc-sections,--as-needed)
set_target_properties(keel_tracer PROPERTIES OUTPUT_NAME tracer RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/keel)

# It measures a node for `keel check`, as a rank of an ordinary MPI job.
file(GLOB examiner_sources CONFIGURE_DEPENDS src/examiner/*.c)
foreach(module clocks exam finding units)
  list(APPEND examiner_sources src/doctor/check/${module}.c)
endforeach()
add_executable(keel_examiner ${examiner_sources})
target_link_libraries(keel_examiner PRIVATE keel_base keel_standard Threads::Threads)
target_link_options(keel_examiner PRIVATE LINKER:--gc-sections,--as-needed)
set_target_properties(keel_examiner PROPERTIES OUTPUT_NAME examiner INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/keel)

install(TARGETS keel_examiner keel_survey keel_tracer RUNTIME DESTINATION lib/keel)
