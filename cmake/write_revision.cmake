# CPack runs this on the staged source, which has no git to tell `keel info` its revision.

file(WRITE ${CPACK_TEMPORARY_DIRECTORY}/REVISION "${CPACK_KEEL_REVISION}\n")
