klog_objects(klog_commands .)
target_include_directories(klog_commands PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(klog_commands SYSTEM PRIVATE $<TARGET_PROPERTY:CLI11::CLI11,INTERFACE_INCLUDE_DIRECTORIES>)

add_executable(klog $<TARGET_OBJECTS:klog_commands>)
target_link_libraries(klog PRIVATE klog_modules)
