klog_objects(klog_commands .)
target_include_directories(klog_commands PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(klog_commands SYSTEM PRIVATE $<TARGET_PROPERTY:CLI11::CLI11,INTERFACE_INCLUDE_DIRECTORIES>)

add_executable(klog $<TARGET_OBJECTS:klog_commands>)
target_link_libraries(klog PRIVATE klog_modules)

# See delayed_libraries.h.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT KLOG_SANITIZE)
  set(klog_delayed ${klog_httplib_LINK_LIBRARIES} ${klog_packages_LINK_LIBRARIES})
  list(FILTER klog_delayed INCLUDE REGEX "/lib(cpp-httplib|ssl|crypto)\\.so$")
  list(REMOVE_DUPLICATES klog_delayed)
  set(script ${PROJECT_SOURCE_DIR}/cmake/delayed_imports.cmake)
  add_custom_command(OUTPUT delayed_imports.inc DEPENDS klog_modules ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJDUMP=${CMAKE_OBJDUMP} -DARCHIVE=$<TARGET_FILE:klog_modules>
            "-DLIBRARIES=${klog_delayed}" -DOUTPUT=delayed_imports.inc -P ${script})
  enable_language(ASM)
  target_sources(klog PRIVATE delayed_stubs.S delayed_imports.inc)
  target_include_directories(klog PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  set_target_properties(klog PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # clang-tidy would take the stubs for C++.
endif()
