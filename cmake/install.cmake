# What `cmake --install` puts under a prefix. No installed file names the prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_custom_target(installable)
add_dependencies(installable klog klog_shared klog_static)

# The tarball keeps the libraries that it carries in LIBDIR/klog. Elsewhere that folder is missing, and passed over.
# The path is linked in from the start: CMake would reserve room for it with empty entries, which mean ".".
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(klog PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib}/klog)
set_target_properties(klog_shared PROPERTIES INSTALL_RPATH $ORIGIN/klog)
set_target_properties(klog klog_shared PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
# Unlike RUNPATH, the older RPATH also serves the libraries that a carried library needs.
target_link_options(klog PRIVATE LINKER:--disable-new-dtags)

install(TARGETS klog)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/klog.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME klog)
install(FILES completions/klog.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _klog)
install(FILES completions/klog.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES packaging/server.properties packaging/prometheus-rules.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/klog)
# systemd looks in lib, whatever the libraries' folder is called.
install(FILES packaging/klog.service DESTINATION lib/systemd/system)
install(FILES packaging/sysusers.conf DESTINATION lib/sysusers.d RENAME klog.conf)

# Each library has an export of its own, since only the static one needs other packages to be found.
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/klog)
install(DIRECTORY include/klog TYPE INCLUDE)
foreach(kind shared static)
  install(TARGETS klog_${kind} EXPORT klog-${kind} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT klog-${kind} NAMESPACE klog:: DESTINATION ${package_directory})
endforeach()
configure_file(cmake/klog-config.cmake.in klog-config.cmake @ONLY)
write_basic_package_version_file(klog-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/klog-config.cmake ${PROJECT_BINARY_DIR}/klog-config-version.cmake
        DESTINATION ${package_directory})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/klog.pc.in klog.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/klog.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
