# Zips python/ingot_worker, for the program to hand to Python.
set(worker_zip "${CMAKE_BINARY_DIR}/worker.zip")
set(worker_root "${PROJECT_SOURCE_DIR}/python")
file(GLOB worker_sources CONFIGURE_DEPENDS RELATIVE "${worker_root}" "${worker_root}/ingot_worker/*.py")
list(TRANSFORM worker_sources PREPEND "${worker_root}/" OUTPUT_VARIABLE worker_paths)
add_custom_command(OUTPUT "${worker_zip}"
  COMMAND "${CMAKE_COMMAND}" -E tar cf "${worker_zip}" --format=zip __main__.py ${worker_sources}
  DEPENDS ${worker_paths} "${worker_root}/__main__.py" WORKING_DIRECTORY "${worker_root}" VERBATIM)
depend_on_embedded(worker/worker.cpp "${worker_zip}")
set_source_files_properties(worker/worker.cpp PROPERTIES COMPILE_DEFINITIONS "INGOT_WORKER=\"${worker_zip}\"")
