"""Turns the tables in src/api/table into MPI's headers and C bindings. See src/api/README.md."""
