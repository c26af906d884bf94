file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ingot_bench ${sources})
target_link_libraries(ingot_bench PRIVATE ingot_allocator ingot_test_support)
compile_in_groups(ingot_bench)
