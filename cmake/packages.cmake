# CPack's .deb and tarball. Both hold what `cmake --install` installs, as stage.cmake then adjusts it.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The klog maintainers")
set(CPACK_PACKAGE_DESCRIPTION "A broker, a local cluster, and a command line that also works against Apache Kafka,
with the C++ client library libklog.")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME klog-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/stage.cmake)
foreach(directory BINDIR LIBDIR DATADIR MANDIR DOCDIR)
  set(CPACK_KLOG_${directory} ${CMAKE_INSTALL_${directory}})
endforeach()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# These are loaded at run time, where dpkg-shlibdeps cannot see them. It finds OpenSSL through libklog.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4 (>= 7.88)")
if(klog_httplib_FOUND)
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" series ${klog_httplib_VERSION})
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libcpp-httplib${series}")
  set(CPACK_KLOG_HTTPLIB ${klog_httplib_LIBDIR}/libcpp-httplib.so.${series})
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
# This also has the package run ldconfig.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, man-db")
include(CPack)
