# The library that system/refusals preloads, as tests/refuser/refuser.so.

add_library(refuser MODULE refuser/aim.c refuser/calls.c)
target_include_directories(refuser PRIVATE .)
target_compile_definitions(refuser PRIVATE _GNU_SOURCE)
target_compile_options(refuser PRIVATE -U_FORTIFY_SOURCE -fno-sanitize=all -fvisibility=default -fno-lto)
target_link_options(refuser PRIVATE -fno-sanitize=all)
set_target_properties(refuser PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY refuser)
