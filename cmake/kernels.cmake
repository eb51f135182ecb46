# The reduction kernels, which src/datatype/kernels.py writes into the build tree.

set(kernel_script ${PROJECT_SOURCE_DIR}/src/datatype/kernels.py)
set(vector_kernels ${KEEL_GENERATED}/datatype/vector_kernels.c)
set(scalar_kernels ${KEEL_GENERATED}/datatype/scalar_kernels.c)
add_custom_command(
  OUTPUT ${vector_kernels} ${scalar_kernels}
  COMMAND Python3::Interpreter -B ${kernel_script} ${KEEL_GENERATED}/datatype
  DEPENDS ${kernel_script}
  COMMENT "Generating the reduction kernels"
  VERBATIM)
target_sources(keel_core PRIVATE ${vector_kernels} ${scalar_kernels})

# They are optimised in a Debug build too, so that the tests meet the vector code that users get. Fusing a
# multiplication with an addition would make results depend on the processor.
set(kernel_options -ffp-contract=off)
if(NOT CMAKE_BUILD_TYPE STREQUAL None) # which leaves all to CFLAGS
  list(APPEND kernel_options -O2 -g1)
endif()
set_property(SOURCE ${vector_kernels} PROPERTY COMPILE_OPTIONS ${kernel_options} -ftree-vectorize -fno-trapping-math)
set_property(SOURCE ${scalar_kernels} PROPERTY COMPILE_OPTIONS ${kernel_options} -fno-tree-vectorize)
