cmake_minimum_required(VERSION 3.16)
project(outside LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON) # So that warnings in klog's headers count.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)

find_package(klog 0.1 REQUIRED COMPONENTS static)

add_library(scenarios OBJECT scenarios.cpp)
target_include_directories(scenarios PRIVATE $<TARGET_PROPERTY:klog::klog,INTERFACE_INCLUDE_DIRECTORIES>)

add_executable(shared $<TARGET_OBJECTS:scenarios>)
target_link_libraries(shared PRIVATE klog::klog)
add_executable(static $<TARGET_OBJECTS:scenarios>)
target_link_libraries(static PRIVATE klog::static)
