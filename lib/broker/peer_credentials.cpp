#include "broker/peer_credentials.h"

#include "base/strings.h"
#include "config/endpoints.h"
#include "net/certificates.h"

namespace klog::broker {
namespace {

Result<std::vector<std::string>> read_secrets(Disk& disk, const std::string& path) {
  constexpr std::size_t shortest = 16, most = 8;
  const auto refuse = [&](std::string_view fault) {
    return fail(ErrorCode::invalid_config, fmt::format("peer.secret.file: {}", fault),
                "copy it from another node, or for a new cluster make it with `openssl rand -hex 32`");
  };
  const Result<Bytes> content = disk.read_file(path);
  if (!content) return refuse(printable(content.error().cause));
  std::string_view text = content->view();
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string> secrets;
  for (const std::string_view line : split_list(text, '\n')) {
    if (printable(line) != line) return refuse(fmt::format("{} is not plain text", quote(path)));
    if (line.size() < shortest)
      return refuse(fmt::format("{} has a secret of under {} characters", quote(path), shortest));
    secrets.emplace_back(line);
  }
  if (secrets.empty() || secrets.size() > most)
    return refuse(fmt::format("{} must hold from 1 to {} lines", quote(path), most));
  return secrets;
}

// The name that other nodes will look for in this one's certificate, if it is known and they do look.
std::string checked_host(const config::BrokerConfig& config) {
  if (!config.peer_tls->verifies_host) return {};
  const auto self = config.voters.find(config.node_id);
  const Address told =
      self != config.voters.end() ? self->second : config.advertised_peer.value_or(config.peer_listener);
  return config::is_wildcard(told.host) ? "" : told.host;
}

}  // namespace

Result<net::PeerCredentials> load_peer_credentials(Runtime runtime, const config::BrokerConfig& config) {
  net::PeerCredentials credentials;
  if (!config.peer_secret_file.empty())
    credentials.secrets = KLOG_TRY(read_secrets(runtime.disk, config.peer_secret_file));
  if (!config.peer_tls) return credentials;
  credentials.as_server =
      KLOG_TRY(net::Certificates::load(runtime, TlsContext::Role::server, *config.peer_tls, checked_host(config)));
  credentials.as_dialer = KLOG_TRY(net::Certificates::load(runtime, TlsContext::Role::client, *config.peer_tls));
  return credentials;
}

}  // namespace klog::broker
