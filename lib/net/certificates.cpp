#include "net/certificates.h"

#include "base/strings.h"
#include "base/units.h"

namespace klog::net {

Result<std::shared_ptr<Certificates>> Certificates::load(Runtime runtime, TlsContext::Role role, TlsSettings settings,
                                                         std::string host) {
  std::shared_ptr<Certificates> certificates{new Certificates{runtime, role, std::move(settings), std::move(host)}};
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
  if (role_ == TlsContext::Role::server) warn_if_unfit();
  return true;
}

// Neither is an error, since the other end may not check, or may come by another name.
void Certificates::warn_if_unfit() {
  const std::string source =
      settings_.chain.path.empty() ? "ssl.keystore.certificate.chain" : quote(settings_.chain.path);
  if (context_->expiry() < runtime_.clock.wall_time())
    runtime_.logger.warn("a certificate in {} expired at {}; renew it", source, format_time(context_->expiry()));
  if (!host_.empty() && !context_->is_for(host_)) {
    runtime_.logger.warn(
        "the certificate in {} is not for {}, by which others reach this node; issue one with that name", source,
        quote(host_));
  }
}

}  // namespace klog::net
