# Only scripts/benchmark builds this, and installs librdkafka for it.
add_executable(rdkafka_load EXCLUDE_FROM_ALL rdkafka_load.cpp)
target_link_libraries(rdkafka_load PRIVATE klog_base rdkafka)
