# CPack reads this before it makes each package.

if(CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_PACKAGING_INSTALL_PREFIX /usr/lib/keel)
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian/links.cmake)
elseif(NOT CPACK_INSTALL_CMAKE_PROJECTS) # the source
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/write_revision.cmake)
endif()
