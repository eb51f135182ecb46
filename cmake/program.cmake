# The keel program.
