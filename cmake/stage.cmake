# CPack runs this on the installed files, before it packs them.
cmake_minimum_required(VERSION 3.25)
set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})

function(follow_debian_policy)
  file(RENAME ${prefix}/${CPACK_KLOG_DATADIR}/zsh/site-functions ${prefix}/${CPACK_KLOG_DATADIR}/zsh/vendor-completions)
  file(GLOB pages ${prefix}/${CPACK_KLOG_MANDIR}/man1/*.1)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Where dpkg knows the library, its package's terms travel with it.
function(carry_licence library)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner ERROR_QUIET)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  if(package AND EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright ${prefix}/${CPACK_KLOG_DOCDIR}/licenses/${name}.txt COPYONLY)
  endif()
endfunction()

# All but glibc, which only works with the loader that it came with, and OpenSSL, where the system's own has the
# security updates and knows the system's certificate authorities.
function(carry_libraries)
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${prefix}/${CPACK_KLOG_BINDIR}/klog LIBRARIES ${CPACK_KLOG_HTTPLIB}
       RESOLVED_DEPENDENCIES_VAR libraries PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|ssl|crypto)\\.so")
  foreach(library IN LISTS libraries CPACK_KLOG_HTTPLIB)
    cmake_path(GET library FILENAME name)
    configure_file(${library} ${prefix}/${CPACK_KLOG_LIBDIR}/klog/${name} COPYONLY)
    carry_licence(${library})
  endforeach()
endfunction()

if(CPACK_GENERATOR STREQUAL "DEB")
  follow_debian_policy()
else()
  carry_libraries()
endif()
