# One object library a module, so that a unity build never mixes modules. docs/architecture.md gives their order.
add_library(klog_common INTERFACE)
target_include_directories(klog_common INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(klog_common INTERFACE KLOG_VERSION="${PROJECT_VERSION}")
target_link_libraries(klog_common INTERFACE fmt::fmt Threads::Threads PkgConfig::Codecs Snappy::snappy ZLIB::ZLIB)

# Compiles the sources under `directory` as the object library `target`, all with one precompiled header.
function(klog_objects target directory)
  klog_sources(${target} ${directory}/*.cpp)
  add_library(${target} OBJECT ${sources})
  target_link_libraries(${target} PUBLIC klog_common)
  if(NOT target STREQUAL klog_base)
    target_precompile_headers(${target} REUSE_FROM klog_base)
  endif()
endfunction()

klog_objects(klog_base base)
target_precompile_headers(klog_base PRIVATE
  <algorithm> <array> <chrono> <deque> <expected> <functional> <map> <memory> <optional> <set> <span> <string>
  <unordered_map> <variant> <vector> <fmt/format.h>)

add_library(libklog STATIC $<TARGET_OBJECTS:klog_base>)
set_target_properties(libklog PROPERTIES OUTPUT_NAME klog)
target_link_libraries(libklog PUBLIC klog_common)

foreach(module runtime config record protocol net log raft metadata client replication controller text
        coordinator group broker devcluster bench tools)
  klog_objects(klog_${module} ${module})
  target_sources(libklog PRIVATE $<TARGET_OBJECTS:klog_${module}>)
endforeach()
