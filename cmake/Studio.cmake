# Bundles studio/ and embeds the result in the server.
set(studio "${PROJECT_SOURCE_DIR}/studio")
set(bundle "${CMAKE_BINARY_DIR}/studio")
file(GLOB_RECURSE studio_sources CONFIGURE_DEPENDS "${studio}/src/*")

add_custom_command(OUTPUT "${studio}/node_modules/.package-lock.json"
  COMMAND npm ci --no-audit --no-fund --loglevel=error
  DEPENDS "${studio}/package-lock.json" WORKING_DIRECTORY "${studio}" VERBATIM)
add_custom_command(OUTPUT "${bundle}/main.js" "${bundle}/main.css" "${bundle}/index.html"
  COMMAND node_modules/.bin/esbuild src/main.tsx --bundle --minify --legal-comments=eof --log-level=warning "--outdir=${bundle}"
  COMMAND "${CMAKE_COMMAND}" -E copy src/index.html "${bundle}"
  DEPENDS ${studio_sources} "${studio}/node_modules/.package-lock.json" WORKING_DIRECTORY "${studio}" VERBATIM)
depend_on_embedded(server/http/assets.cpp "${bundle}/main.js" "${bundle}/main.css" "${bundle}/index.html")
set_source_files_properties(server/http/assets.cpp PROPERTIES COMPILE_DEFINITIONS "INGOT_STUDIO=\"${bundle}\"")
