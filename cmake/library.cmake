# The MPI libraries, their headers and their compiler wrappers.

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

set(api ${PROJECT_SOURCE_DIR}/src/api)
file(GLOB generator_inputs CONFIGURE_DEPENDS ${api}/generator/*.py ${api}/table/*)
add_custom_command(
  OUTPUT ${KEEL_GENERATED}/stamp
  BYPRODUCTS ${KEEL_GENERATED}/base/constants.h
  COMMAND Python3::Interpreter -B -m generator ${PROJECT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E touch ${KEEL_GENERATED}/stamp
  DEPENDS ${generator_inputs}
  WORKING_DIRECTORY ${api}
  COMMENT "Generating headers and bindings from the API table"
  VERBATIM)
add_custom_target(keel_generate DEPENDS ${KEEL_GENERATED}/stamp)

keel_layer(keel_base base)
keel_layer(keel_core boot datatype transport msg coll mpi)
