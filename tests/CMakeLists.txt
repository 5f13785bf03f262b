find_package(Catch2 REQUIRED)

# The simulator's libraries are optimised like the product: seeds spend much of their time in them.
function(klog_sim_library name)
  klog_sources(sim_${name} sim/${name}/*.cpp)
  add_library(sim_${name} STATIC ${sources})
  target_include_directories(sim_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(sim_${name} PUBLIC ${ARGN})
  target_precompile_headers(sim_${name} REUSE_FROM klog_base)
endfunction()
klog_sim_library(world klog_common)
klog_sim_library(cluster sim_world klog_modules)

# Catch2's main and the simulated clock, network and disk, which every C++ test program links.
add_library(test_support OBJECT support/main.cpp)
target_link_libraries(test_support PUBLIC sim_world klog_modules Catch2::Catch2)
target_compile_definitions(test_support PUBLIC KLOG_CATCH_VERSION=${Catch2_VERSION_MAJOR})
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -O0)

# A Catch2 program. Optimising assertions takes far longer than running them, so they are compiled with -O0.
function(klog_test name pattern)
  klog_sources(${name} ${pattern})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_support)
  target_compile_options(${name} PRIVATE -O0)
  if(name STREQUAL unit_base)
    get_target_property(headers klog_base PRECOMPILE_HEADERS)
    target_precompile_headers(${name} PRIVATE ${headers} [["support/catch.h"]])
  else()
    target_precompile_headers(${name} REUSE_FROM unit_base)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

# One program for each folder of unit/, which mirrors lib/.
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(module ${modules})
  klog_test(unit_${module} unit/${module}/*.cpp)
endforeach()

# For `scripts/sanitize`: the tests of the threads, sockets and files, with only the modules that they need.
if(KLOG_SANITIZE)
  get_target_property(sources unit_runtime SOURCES)
  add_executable(runtime_alone EXCLUDE_FROM_ALL support/main.cpp ${sources})
  target_link_libraries(runtime_alone PRIVATE klog_base klog_runtime sim_world Catch2::Catch2)
  target_compile_definitions(runtime_alone PRIVATE KLOG_CATCH_VERSION=${Catch2_VERSION_MAJOR})
  target_compile_options(runtime_alone PRIVATE -O0)
  set_target_properties(runtime_alone PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

klog_test(sim_stories sim/stories/*.cpp)
target_link_libraries(sim_stories PRIVATE sim_cluster)

add_executable(klog_sim sim/main.cpp)
target_link_libraries(klog_sim PRIVATE sim_cluster)
target_precompile_headers(klog_sim REUSE_FROM klog_base)
set_target_properties(klog_sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME sim_seeds COMMAND klog_sim --seeds 1..100 --jobs 1)

# The tests of the real binary are in Python. They take longest, so ctest starts them first.
foreach(suite cli interop install)
  add_test(NAME ${suite} COMMAND ${PROJECT_SOURCE_DIR}/scripts/pytest tests/${suite} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT KLOG_BIN=$<TARGET_FILE:klog> SKIP_RETURN_CODE 77 COST 1000)
endforeach()

add_executable(schema_dump interop/schema_dump.cpp)
target_include_directories(schema_dump PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(schema_dump PRIVATE klog_modules)
target_compile_options(schema_dump PRIVATE -O0)
set_target_properties(schema_dump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(fuzz)
