# The MPI libraries, their headers and their compiler wrappers.

add_custom_target(keel_generate)
keel_layer(keel_base base)
