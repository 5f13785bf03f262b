# Only the fuzzer's build compiles the targets. In the others they are declared so that clang-tidy sees them.
klog_sources(fuzz_targets *.cpp)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_include_directories(fuzz_targets PRIVATE ..)
target_link_libraries(fuzz_targets PRIVATE klog_common)
if(NOT KLOG_SANITIZE STREQUAL address)
  return()
endif()
# Their own branches are nothing to explore, and optimising them takes longer than it saves.
target_compile_options(fuzz_targets PRIVATE -O0 -fno-sanitize=fuzzer-no-link)

# Of the upper modules only the parsers are compiled, which keeps the build short enough for CI.
set(parsers client/consumer_protocol.cpp controller/messages.cpp group/pattern.cpp group/stored.cpp
    replication/messages.cpp tiered/layout.cpp tiered/stores/credentials.cpp tiered/stores/xml.cpp
    tools/internal_records.cpp tools/kafka_records.cpp tools/layout.cpp txn/transaction.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/lib/)
add_executable(klog_fuzz EXCLUDE_FROM_ALL ${parsers})
target_precompile_headers(klog_fuzz REUSE_FROM klog_base)
# The targets come last, so that the linker keeps the copy of an inline function that has counters.
target_link_libraries(klog_fuzz PRIVATE klog_base klog_runtime klog_config klog_record klog_protocol klog_net klog_log
                      klog_security klog_raft klog_metadata klog_text sim_world fuzz_targets)
target_link_options(klog_fuzz PRIVATE -fsanitize=fuzzer)
