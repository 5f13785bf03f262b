#include "tiered/stores/libcurl.h"

#include <dlfcn.h>

#include "base/strings.h"

namespace klog::tiered::stores {
namespace {

// Older ones may sign neither the headers nor the payload's hash that they are given.
constexpr unsigned oldest_libcurl = CURL_VERSION_BITS(7, 88, 0);

std::unexpected<Error> unusable_libcurl(std::string_view why) {
  return fail(ErrorCode::invalid_config, fmt::format("an s3:// remote.storage.url needs libcurl: {}", printable(why)),
              "install libcurl 7.88 or later, which Debian calls libcurl4");
}

Result<Libcurl> load_libcurl() {
  void* library = ::dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (!library) return unusable_libcurl(::dlerror());
  const auto bind = [library]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(::dlsym(library, name));
    return function != nullptr;
  };

  decltype(&curl_version_info) version_info = nullptr;
  if (!bind(version_info, "curl_version_info")) return unusable_libcurl("it does not tell its version");
  if (const auto* found = version_info(CURLVERSION_FIRST); found->version_num < oldest_libcurl) {
    return unusable_libcurl(fmt::format("version {} is too old", found->version));
  }

  Libcurl curl{};
  decltype(&curl_global_init) global_init = nullptr;
  const bool complete =
      bind(global_init, "curl_global_init") && bind(curl.easy_init, "curl_easy_init") &&
      bind(curl.easy_cleanup, "curl_easy_cleanup") && bind(curl.easy_reset, "curl_easy_reset") &&
      bind(curl.easy_setopt, "curl_easy_setopt") && bind(curl.easy_getinfo, "curl_easy_getinfo") &&
      bind(curl.easy_strerror, "curl_easy_strerror") && bind(curl.multi_init, "curl_multi_init") &&
      bind(curl.multi_cleanup, "curl_multi_cleanup") && bind(curl.multi_add_handle, "curl_multi_add_handle") &&
      bind(curl.multi_remove_handle, "curl_multi_remove_handle") && bind(curl.multi_perform, "curl_multi_perform") &&
      bind(curl.multi_poll, "curl_multi_poll") && bind(curl.multi_info_read, "curl_multi_info_read");
  if (!complete) return unusable_libcurl("it lacks a function");
  if (global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return unusable_libcurl("it failed to start");
  return curl;
}

}  // namespace

const Result<Libcurl>& Libcurl::load() {
  static const Result<Libcurl> loaded = load_libcurl();
  return loaded;
}

}  // namespace klog::tiered::stores
