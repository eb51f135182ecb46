# The two programs of system/test_kills.py: a job that checks its own data, and what kills a process of it.

add_mpi_program(quarry "kills/quarry.c;kills/messages.c;kills/epochs.c")

add_executable(assassin kills/assassin.c)
target_include_directories(assassin PRIVATE .)
target_link_libraries(assassin PRIVATE pthread)
