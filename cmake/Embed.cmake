# Compiles `source` again whenever one of the files that it embeds has changed.
function(depend_on_embedded source)
  get_filename_component(name "${source}" NAME_WE)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/${name}_digest.h")
  list(JOIN ARGN "|" files)
  add_custom_command(OUTPUT "${header}" DEPENDS ${ARGN}
    COMMAND "${CMAKE_COMMAND}" "-DHEADER=${header}" "-DFILES=${files}" -P "${PROJECT_SOURCE_DIR}/cmake/Digest.cmake"
    VERBATIM)
  set_source_files_properties("${source}" PROPERTIES
    OBJECT_DEPENDS "${header}" COMPILE_OPTIONS "-include${header}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()
