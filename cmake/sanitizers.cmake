# The flags of KLOG_SANITIZE. Configure with CMAKE_BUILD_TYPE=None, which adds no flags of its own.
if(NOT KLOG_SANITIZE)
  return()
elseif(KLOG_SANITIZE STREQUAL address)
  # With the fuzzer's counters, so that the tests and the fuzzer share one build.
  set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize=vptr,function -fno-sanitize-recover=all)
elseif(KLOG_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "KLOG_SANITIZE is '${KLOG_SANITIZE}'; use 'address' or 'thread'")
endif()
# libstdc++'s assertions see an index that is past a container's end but within its capacity.
add_compile_options(${sanitizers} -O1 -gline-tables-only -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
add_link_options(${sanitizers})
# The warnings are chosen for g++, whose build enforces them. ccache can only reuse a header that has no timestamp.
add_compile_options(-w "SHELL:-Xclang -fno-pch-timestamp")
