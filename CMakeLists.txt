cmake_minimum_required(VERSION 3.22)
if(SKBUILD)
  # pip runs no Makefile, so its build installs the missing system packages here. Where it may not, the libraries may
  # still be found elsewhere. pip's PYTHONPATH hides pip itself.
  execute_process(COMMAND env -u PYTHONPATH "${CMAKE_CURRENT_SOURCE_DIR}/scripts/setup" wheel)
endif()
project(ingot VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# A precompiled header serves programs and libraries alike only if they share this flag.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE -fPIC)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

option(INGOT_WERROR "Treat warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${INGOT_WERROR}>:-Werror>)
if(NOT CMAKE_BUILD_TYPE)
  # Most layers only plan, and DuckDB runs the rows. Those that loop over rows themselves get -O2.
  add_compile_options(-O1)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, the wheel's build finds what this one has compiled.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}"
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime CCACHE_DEPEND=1 "${CCACHE}")
endif()

include(cmake/Groups.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/DuckDB.cmake)
find_package(Threads REQUIRED)
find_package(nlohmann_json REQUIRED)
include(cmake/Precompiled.cmake)

add_subdirectory(src)

if(SKBUILD)
  add_subdirectory(python)
else()
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
include(cmake/Packages.cmake)
