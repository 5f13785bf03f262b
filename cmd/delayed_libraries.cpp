#include "cmd/delayed_libraries.h"

#include <atomic>
#include <span>

#include <dlfcn.h>
#include <unistd.h>

#include "cmd/output.h"

namespace klog::cmd {

// As delayed_stubs.S lays it out.
struct Import {
  std::atomic<void*> target;
  const char* function;
  const char* library;
};

// The linker marks the ends of their section, if there is one.
[[gnu::weak, gnu::visibility("hidden")]] extern Import first_import[] asm("__start_klog_imports");
[[gnu::weak, gnu::visibility("hidden")]] extern Import end_of_imports[] asm("__stop_klog_imports");

namespace {

Status load_import(Import& import) {
  void* const library = ::dlopen(import.library, RTLD_NOW);
  void* const function = library != nullptr ? ::dlsym(library, import.function) : nullptr;
  if (function == nullptr) {
    return fail(ErrorCode::not_found, fmt::format("cannot load {}: {}", import.library, ::dlerror()),
                "install the package that has it");
  }
  import.target = function;
  return {};
}

}  // namespace

extern "C" void klog_resolve_import(Import* import) {
  if (const Status loaded = load_import(*import); !loaded) ::_exit(report(loaded.error()));
}

Status load_delayed_libraries() {
  for (Import& import : std::span<Import>{&first_import[0], &end_of_imports[0]}) KLOG_TRY(load_import(import));
  return {};
}

}  // namespace klog::cmd
