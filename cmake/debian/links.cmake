# CPack runs this on the staged .deb. It makes the tree in /usr/lib/keel reachable under names that no other MPI has.

set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
set(tree ${usr}/lib/keel)

function(link_to_tree target link)
  get_filename_component(folder ${usr}/${link} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(RELATIVE_PATH way ${folder} ${tree}/${target})
  file(CREATE_LINK ${way} ${usr}/${link} SYMBOLIC)
endfunction()

# Debian's MPIs tell their programs apart by a suffix, as in mpicc.mpich.
file(GLOB programs RELATIVE ${tree}/bin ${tree}/bin/*)
foreach(program ${programs})
  string(REGEX REPLACE "^(mpi.*)" "\\1.keel" name ${program})
  link_to_tree(bin/${program} bin/${name})
endforeach()

file(GLOB pages RELATIVE ${tree}/share/man/man1 ${tree}/share/man/man1/*)
foreach(page ${pages})
  string(REGEX REPLACE "^(mpi.*)\\.1$" "\\1.keel.1" name ${page})
  link_to_tree(share/man/man1/${page} share/man/man1/${name})
endforeach()

foreach(name keel mpiexec.keel mpirun.keel)
  link_to_tree(share/bash-completion/completions/keel share/bash-completion/completions/${name})
endforeach()
link_to_tree(share/modulefiles/keel/${CPACK_PACKAGE_VERSION} share/modules/modulefiles/keel/${CPACK_PACKAGE_VERSION})
link_to_tree(share/doc/keel share/doc/keel)

# pkg-config would take a link's folder for the file's own, so these are copies that name the tree.
file(GLOB descriptions RELATIVE ${tree}/lib/pkgconfig ${tree}/lib/pkgconfig/keel*.pc)
foreach(description ${descriptions})
  file(READ ${tree}/lib/pkgconfig/${description} text)
  string(REPLACE "\${pcfiledir}/../.." ${CPACK_PACKAGING_INSTALL_PREFIX} text "${text}")
  file(WRITE ${usr}/lib/pkgconfig/${description} "${text}")
endforeach()
