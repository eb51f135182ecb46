#%Module1.0
# Keel, for Environment Modules and Lmod. It finds the tree from its own place there, also through a link.

proc ModulesHelp {} {
    puts stderr "Keel is an MPI library and launcher. Compile with mpicc or mpifort, and start jobs with"
    puts stderr "`keel run`, mpiexec or srun. See `man keel`."
}
module-whatis "Keel, an MPI library and launcher"
conflict keel

# Tcl resolves links in all but the last part of a path.
set self [file dirname [file normalize $ModulesCurrentModulefile/last]]
set tree [file normalize [file dirname $self]/../../..]

prepend-path PATH $tree/bin
prepend-path PKG_CONFIG_PATH $tree/lib/pkgconfig
setenv MPI_HOME $tree

# Without MANPATH, man goes by PATH, and setting it would hide the system's pages.
if {[info exists env(MANPATH)]} {
    prepend-path MANPATH $tree/share/man
}

# For programs that srun starts: those built for another MPI find Keel's library, and all get a way to join their job.
prepend-path LD_LIBRARY_PATH $tree/lib
if {![info exists env(SLURM_MPI_TYPE)] || $env(SLURM_MPI_TYPE) eq "pmi2"} {
    setenv SLURM_MPI_TYPE pmi2
}
