#pragma once

#include <deque>
#include <map>

#include "client/backoff.h"
#include "protocol/framing.h"
#include "runtime/runtime.h"

namespace klog::client {

// What a request needs beyond its fields.
struct Terms {
  protocol::Version min_version = 0;
  protocol::Version max_version = protocol::newest_version;
  Duration wait{};  // How long the broker may rightly hold it.
};

// The longest string that every version can carry.
inline constexpr std::size_t max_wire_name = 32767;

// The entry of a topic in a request, which is added unless it is the last. So a topic's partitions must come in a row.
template <class Topic>
Topic& topic_entry(std::vector<Topic>& topics, const std::string& name) {
  if (topics.empty() || topics.back().name != name) topics.push_back({.name = name});
  return topics.back();
}

// Settings are wider than the wire's fields.
std::int32_t wire_millis(Duration duration);
std::int32_t wire_size(std::size_t size);

// Whether a broker turned the client away for its TLS or its login, which trying again will not mend.
constexpr bool is_lockout(ErrorCode code) {
  using enum ErrorCode;
  return code == tls_failed || code == sasl_authentication_failed || code == unsupported_sasl_mechanism ||
         code == illegal_sasl_state;
}
// `policy_violation` is that of a read-only client.
constexpr bool never_left(ErrorCode code) {
  using enum ErrorCode;
  return code == connection_refused || code == unsupported_version || code == policy_violation || is_lockout(code);
}

// Pipelined requests to one address, over a connection that is made when one is needed.
// After an error a request may have left, unless never_left() says otherwise.
// Threads: the loop only. Callbacks never run inside a call, and must not destroy the channel.
class Channel {
 public:
  // `on_slow` is called now and then while an answer is overdue. The settings must outlive the channel.
  Channel(Runtime runtime, const Settings& settings, Address address, Callback<> on_slow);

  template <class Request>
  void call(Request request, Terms terms, Callback<Result<typename Request::Response>> done) {
    submit({Request::api, terms, encoder(std::move(request)), decoder<typename Request::Response>(std::move(done))});
  }
  // For a request that gets no answer: `done` says that it has reached the kernel.
  template <class Request>
  void tell(Request request, Terms terms, Callback<Status> done) {
    submit({Request::api, terms, encoder(std::move(request)),
            [done = std::move(done)](const Result<Bytes>& sent, protocol::Version) mutable {
              done(sent ? Status{} : fail(sent.error()));
            },
            false});
  }

  // Fails all requests. The next one connects again.
  void close(std::string_view why);
  // The broker has lost a leadership, so the requests that it holds get little more patience.
  void distrust() { distrusted_ = !idle(); }

  const Address& address() const { return address_; }

 private:
  using Encoder = std::move_only_function<Payload(protocol::Version, std::int32_t, std::string_view)>;
  using Finisher = Callback<const Result<Bytes>&, protocol::Version>;
  struct Call {
    protocol::Api api;
    Terms terms;
    Encoder encode;
    Finisher finish;
    bool answered = true;
    protocol::Version version = 0;
    std::int32_t correlation_id = 0;
  };

  template <class Request>
  static Encoder encoder(Request request) {
    return [request = std::move(request)](protocol::Version version, std::int32_t id, std::string_view client) {
      return protocol::encode_request(request, version, id, client);
    };
  }
  template <class Response>
  static Finisher decoder(Callback<Result<Response>> done) {
    return [done = std::move(done)](const Result<Bytes>& frame, protocol::Version version) mutable {
      done(frame ? protocol::decode_response<Response>(*frame, version) : Result<Response>{fail(frame.error())});
    };
  }

  bool idle() const { return unsent_.empty() && unanswered_.empty() && undrained_.empty(); }
  void submit(Call call);
  void connect();
  void greet(protocol::Version version);
  void lose(const Error& error);
  void fail_all(const Error& error);
  void open();
  Result<protocol::Version> choose_version(const Call& call);
  void send(Call call, protocol::Version version);
  void dispatch(Call call);
  void receive(Bytes frame);
  void fail_later(Call call, const Error& error);
  void watch();

  // channel_login.cpp
  void log_in();
  void ask_whether_login_is_needed();
  void exchange_token(std::string token, Callback<std::string_view> then);
  void ask_before_open(auto request, protocol::Version min_version, auto then);
  void be_locked_out(ErrorCode code, std::string_view cause, std::string fix);

  Runtime runtime_;
  const Settings& settings_;
  Address address_;
  Callback<> on_slow_;

  enum class State : std::uint8_t { closed, connecting, greeting, open } state_ = State::closed;
  std::unique_ptr<Connection> connection_;
  std::map<std::int16_t, std::pair<protocol::Version, protocol::Version>> served_;  // By API key.
  std::deque<Call> unsent_, unanswered_, undrained_;
  std::uint32_t requests_sent_ = 0;
  bool has_served_ = false;      // On any connection, a request after the greeting was answered.
  bool suspects_login_ = false;  // One was closed before that.

  Instant last_progress_;
  bool distrusted_ = false;
  Timer watchdog_;

  Backoff backoff_;
  Instant next_attempt_;
  Error refusal_;  // What calls get until then.

  Lifetime attempt_, lifetime_;
};

}  // namespace klog::client
