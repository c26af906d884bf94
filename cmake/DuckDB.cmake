# Defines the imported target DuckDB::DuckDB. With -DDUCKDB_ROOT=<prefix> it is the DuckDB installed
# there; otherwise it comes from the packages that DuckDB's makers publish on npm.
set(DUCKDB_ROOT "" CACHE PATH "Prefix of an installed DuckDB 1.5")

function(unpack_npm_member package sha256 member destination)
  if(EXISTS "${destination}")
    return()
  endif()
  set(scratch "${CMAKE_BINARY_DIR}/download")
  file(MAKE_DIRECTORY "${scratch}")
  message(STATUS "Fetching ${package}")
  execute_process(COMMAND npm pack --silent "${package}" WORKING_DIRECTORY "${scratch}"
    OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(SHA256 "${scratch}/${archive}" actual)
  if(NOT actual STREQUAL sha256)
    message(FATAL_ERROR "${package} has checksum ${actual}, not ${sha256}")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${scratch}/${archive}" DESTINATION "${scratch}" PATTERNS "${member}")
  get_filename_component(folder "${destination}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  file(RENAME "${scratch}/${member}" "${destination}")
  file(REMOVE_RECURSE "${scratch}")
endfunction()

if(DUCKDB_ROOT)
  find_path(DUCKDB_INCLUDE duckdb.h PATHS "${DUCKDB_ROOT}" PATH_SUFFIXES include
    NO_DEFAULT_PATH NO_CACHE REQUIRED)
  find_library(DUCKDB_LIBRARY duckdb PATHS "${DUCKDB_ROOT}" PATH_SUFFIXES lib
    NO_DEFAULT_PATH NO_CACHE REQUIRED)
else()
  set(DUCKDB_INCLUDE "${CMAKE_BINARY_DIR}/duckdb/include")
  set(DUCKDB_LIBRARY "${CMAKE_BINARY_DIR}/duckdb/lib/libduckdb.so")
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    set(arch arm64)
    set(checksum 3a45a6305b3235a781ed9de25aa795a3862acd042782d1f864e1bdb656de212b)
  else()
    set(arch x64)
    set(checksum 1b9f82478539bb9a1d1df44bd103121a12ae52142c07158dc52b97d2ec1d69ff)
  endif()
  unpack_npm_member("@duckdb/node-bindings-linux-${arch}@1.5.6-r.1" ${checksum}
    package/libduckdb.so "${DUCKDB_LIBRARY}")
  # The 1.5 package has no header. The C API is stable, so the 1.4 header serves.
  unpack_npm_member(duckdb@1.4.4 5bb967dcbcd517670ba5f169f238fb9d6787e53752c60ebe24386169d76941ed
    package/src/duckdb/src/include/duckdb.h "${DUCKDB_INCLUDE}/duckdb.h")
endif()

add_library(DuckDB::DuckDB SHARED IMPORTED GLOBAL)
set_target_properties(DuckDB::DuckDB PROPERTIES
  IMPORTED_LOCATION "${DUCKDB_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${DUCKDB_INCLUDE}")
