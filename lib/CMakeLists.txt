# One object library a module, so that a unity build never mixes modules. docs/architecture.md gives their order.
add_library(klog_common INTERFACE)
target_include_directories(klog_common INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(klog_common INTERFACE KLOG_VERSION="${PROJECT_VERSION}")
target_link_libraries(klog_common INTERFACE fmt::fmt Threads::Threads PkgConfig::klog_packages Snappy::snappy ZLIB::ZLIB)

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

# All that the binary and the tests are made of.
add_library(klog_modules STATIC $<TARGET_OBJECTS:klog_base>)
target_link_libraries(klog_modules PUBLIC klog_common)
foreach(module runtime config record protocol net log security raft metadata client replication controller text
        coordinator tiered group txn broker http devcluster bench tools console)
  klog_objects(klog_${module} ${module})
  target_sources(klog_modules PRIVATE $<TARGET_OBJECTS:klog_${module}>)
endforeach()
target_include_directories(klog_tiered SYSTEM PRIVATE ${klog_curl_INCLUDE_DIRS})
target_link_libraries(klog_http PRIVATE httplib::httplib)
target_link_libraries(klog_modules PUBLIC ${CMAKE_DL_LIBS} $<LINK_ONLY:httplib::httplib>)

# The console's page goes into the binary as it is written: for each file, its path, its type and its text.
file(GLOB page_files CONFIGURE_DEPENDS console/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(type.html text/html)
set(type.css text/css)
set(type.js text/javascript)
set(type.svg image/svg+xml)
foreach(file IN LISTS page_files)
  cmake_path(GET file FILENAME name)
  cmake_path(GET file EXTENSION extension)
  file(READ ${file} text)
  string(APPEND page "{\"/${name}\", \"${type${extension}}; charset=utf-8\", R\"page(${text})page\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/console_page.inc CONTENT "@page@" @ONLY)
target_include_directories(klog_console PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# libklog: the API of include/klog, and the modules under it.
klog_objects(klog_api api)
target_include_directories(klog_api PRIVATE ${PROJECT_SOURCE_DIR}/include)
add_library(klog_shared SHARED)
add_library(klog_static STATIC)
foreach(library klog_shared klog_static)
  foreach(module api client security protocol record runtime base)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:klog_${module}>)
  endforeach()
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_compile_features(${library} INTERFACE cxx_std_17)
  target_link_libraries(${library} PRIVATE fmt::fmt Threads::Threads PkgConfig::klog_packages Snappy::snappy ZLIB::ZLIB)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME klog)
endforeach()

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
target_link_options(klog_shared PRIVATE LINKER:--version-script=${exports})
if(NOT KLOG_SANITIZE)  # A sanitizer's runtime comes with the program, not with its libraries.
  target_link_options(klog_shared PRIVATE LINKER:--no-undefined)
endif()
# The 1 is that of klog::v1, and does not follow the project's version.
set_target_properties(klog_shared PROPERTIES SOVERSION 1 LINK_DEPENDS ${exports} EXPORT_NAME klog)
set_target_properties(klog_static PROPERTIES EXPORT_NAME static)
