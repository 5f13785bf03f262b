#include "net/certificates.h"

namespace klog::net {

Result<std::shared_ptr<Certificates>> Certificates::load(Runtime runtime, TlsContext::Role role, TlsSettings settings) {
  std::shared_ptr<Certificates> certificates{new Certificates{runtime, role, std::move(settings)}};
  KLOG_TRY(certificates->refresh());
  return certificates;
}

TlsContext::Shared Certificates::current() {
  if (runtime_.clock.now() < next_look_) return context_;
  const Result<bool> changed = refresh();
  const std::string complaint = changed ? "" : changed.error().message();
  if (std::exchange(complaint_, complaint) != complaint && !changed)
    runtime_.logger.warn("keeping the certificates that are in use: {}", complaint);
  if (changed.value_or(false)) runtime_.logger.info("the files of TLS have changed, and new connections use them");
  return context_;
}

Result<bool> Certificates::refresh() {
  next_look_ = runtime_.clock.now() + 1s;
  TlsSettings present = KLOG_TRY(TlsContext::read_files(runtime_.disk, settings_));
  if (context_ && present == settings_) return false;
  context_ = KLOG_TRY(TlsContext::make(role_, present));
  settings_ = std::move(present);
  return true;
}

}  // namespace klog::net
