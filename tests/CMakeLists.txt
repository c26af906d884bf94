find_package(GTest REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
file(GLOB property CONFIGURE_DEPENDS property/*.cpp)
list(FILTER property EXCLUDE REGEX "/main\\.cpp$|_test\\.cpp$")
add_library(ingot_test_support STATIC ${support} ${property} fuzz/targets.cpp)
target_include_directories(ingot_test_support PUBLIC .)
compile_in_groups(ingot_test_support)
target_link_libraries(ingot_test_support PUBLIC ingot_project ingot_server GTest::gtest util)
target_compile_definitions(ingot_test_support PUBLIC
  INGOT_ROOT="${PROJECT_SOURCE_DIR}" INGOT_BUILD="${CMAKE_BINARY_DIR}")

add_executable(ingot_property property/main.cpp)
target_link_libraries(ingot_property PRIVATE ingot_allocator ingot_test_support)

if(INGOT_SANITIZE MATCHES fuzzer)
  add_executable(ingot_fuzz fuzz/main.cpp)
  target_link_libraries(ingot_fuzz PRIVATE ingot_test_support -fsanitize=fuzzer)
endif()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(ingot_tests ${tests})
target_link_libraries(ingot_tests PRIVATE ingot_allocator ingot_test_support GTest::gtest_main)
add_dependencies(ingot_tests ingot)
compile_in_groups(ingot_tests)

add_executable(ingot_memory_tests EXCLUDE_FROM_ALL $<TARGET_OBJECTS:ingot_tests>)
add_dependencies(ingot_memory_tests ingot_tests)
target_link_libraries(ingot_memory_tests PRIVATE ingot_memory_layers ingot_test_support GTest::gtest_main)

include(GoogleTest)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS sql/*.sql)
string(MD5 script_list "${scripts}")
# Linking again makes CTest list the tests again.
target_link_options(ingot_tests PRIVATE "LINKER:--build-id=0x${script_list}")
gtest_discover_tests(ingot_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)

# These drive the built program with real clients. scripts/setup installs what they import.
foreach(suite Server Sources Trust)
  string(TOLOWER ${suite} folder)
  file(GLOB client_tests CONFIGURE_DEPENDS ${folder}/test_*.py)
  foreach(file IN LISTS client_tests)
    get_filename_component(name "${file}" NAME_WE)
    add_test(NAME "${suite}.${name}" COMMAND "${PROJECT_SOURCE_DIR}/build/tools/bin/pytest" -q -p no:cacheprovider "${file}")
    set_tests_properties("${suite}.${name}" PROPERTIES TIMEOUT 900
      ENVIRONMENT "INGOT_VALIDATE_PLANS=1;INGOT_PROGRAM=$<TARGET_FILE:ingot>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/server:${CMAKE_CURRENT_SOURCE_DIR}/trust")
  endforeach()
endforeach()
