#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/tls.h"

struct bio_st;
struct ssl_st;

namespace klog::posix {

// One connection's TLS, between two buffers: it never touches the socket, so many records share a system call.
// Failures are `tls_failed`, and their cause follows the peer's address. Output may remain that tells the peer why.
class TlsSession {
 public:
  // So much more can come out of decrypt() than goes in, since it completes a record that had begun.
  static constexpr std::size_t largest_record = 17 << 10;

  // A client checks the server's certificate against `host`, unless that is empty. Its first words are output at once.
  TlsSession(TlsContext::Shared context, std::string host);
  TlsSession(const TlsSession&) = delete;

  bool is_established() const { return established_; }
  bool has_heard_nothing() const { return !has_heard_; }
  // Of the peer's verified certificate, as in RFC 2253. Empty if it showed none.
  std::string peer_subject() const;

  // Takes all of `cipher`, and fills `first` and then `second`, which must have room. Gives the count.
  Result<std::size_t> decrypt(std::string_view cipher, std::span<char> first, std::span<char> second);
  // Only once it is established.
  Status encrypt(std::string_view plain);

  std::string_view output() const { return std::string_view{output_}.substr(output_sent_); }
  void consume_output(std::size_t count);

 private:
  static bio_st* make_bio(TlsSession& session);
  Error failure();

  TlsContext::Shared context_;
  std::string host_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  bool established_ = false, has_heard_ = false;
  std::string_view input_;
  std::string output_;
  std::size_t output_sent_ = 0;
};

// Whether a stream that starts with these bytes is TLS: with a handshake, or with an alert.
constexpr bool starts_like_tls(std::string_view bytes) {
  return (bytes.starts_with('\x16') || bytes.starts_with('\x15')) && (bytes.size() < 2 || bytes[1] == '\x03');
}

}  // namespace klog::posix
