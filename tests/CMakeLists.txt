find_package(Catch2 REQUIRED)

# Catch2's main and the simulated clock, network and disk, which every C++ test program links.
file(GLOB world CONFIGURE_DEPENDS sim/world/*.cpp)
add_library(test_support OBJECT support/main.cpp ${world})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC libklog Catch2::Catch2)
target_precompile_headers(test_support REUSE_FROM klog_base)
set_source_files_properties(support/main.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)

# A Catch2 program. Optimising assertions takes far longer than running them, so they are compiled with -O0.
function(klog_test name pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support)
  target_compile_options(${name} PRIVATE -O0)
  if(name STREQUAL unit_base)
    get_target_property(headers klog_base PRECOMPILE_HEADERS)
    target_precompile_headers(${name} PRIVATE ${headers} <catch2/catch.hpp>)
  else()
    target_precompile_headers(${name} REUSE_FROM unit_base)
  endif()
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} UNITY_BUILD_BATCH_SIZE 16)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# One program for each folder of unit/, which mirrors lib/.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(module ${modules})
  klog_test(unit_${module} unit/${module}/*.cpp)
endforeach()

# The tests of the real binary are in Python. They take longest, so ctest starts them first.
foreach(suite cli interop)
  add_test(NAME ${suite} COMMAND ${PROJECT_SOURCE_DIR}/scripts/pytest tests/${suite} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT KLOG_BIN=$<TARGET_FILE:klog> SKIP_RETURN_CODE 77 COST 1000)
endforeach()

add_executable(schema_dump interop/schema_dump.cpp)
target_include_directories(schema_dump PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(schema_dump PRIVATE libklog)
target_compile_options(schema_dump PRIVATE -O0)
set_target_properties(schema_dump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
