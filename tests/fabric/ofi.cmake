# The strict fabric, as tests/fabric/ofi/libfabric.so.1, and the libfabric programs that test with it.

pkg_check_modules(FABRIC REQUIRED IMPORTED_TARGET libfabric)

file(GLOB strict_sources CONFIGURE_DEPENDS fabric/ofi/*.c)
add_library(strict_ofi SHARED ${strict_sources})
target_include_directories(strict_ofi PRIVATE . ../src ${FABRIC_INCLUDE_DIRS})
target_compile_definitions(strict_ofi PRIVATE REAL_LIBFABRIC="${FABRIC_LIBDIR}/libfabric.so.1")
target_link_options(strict_ofi PRIVATE -Wl,--version-script=${CMAKE_CURRENT_LIST_DIR}/ofi/symbols.map)
set_target_properties(strict_ofi PROPERTIES OUTPUT_NAME fabric SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fabric/ofi)

foreach(name citizen offender stranger)
  add_executable(fabric_${name} fabric/${name}.c)
  target_include_directories(fabric_${name} PRIVATE . ../src ${FABRIC_INCLUDE_DIRS})
  target_link_libraries(fabric_${name} PRIVATE pthread)
  set_target_properties(fabric_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY fabric)
endforeach()
