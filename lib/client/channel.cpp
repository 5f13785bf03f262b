#include "client/channel.h"

#include "base/units.h"
#include "client/read_only.h"
#include "protocol/messages/api_versions.h"

namespace klog::client {
namespace {

constexpr Duration slow_after = 500ms;
constexpr std::int64_t wire_max = std::numeric_limits<std::int32_t>::max();
// Above any fetch that makes sense, and below what the first bytes of HTTP or TLS read as.
constexpr std::size_t max_response_size = 256 << 20;

}  // namespace

std::int32_t wire_millis(Duration duration) {
  return static_cast<std::int32_t>(std::min(to_millis(duration), wire_max));
}
std::int32_t wire_size(std::size_t size) { return static_cast<std::int32_t>(std::min(size, max_response_size / 2)); }

Channel::Channel(Runtime runtime, const Settings& settings, Address address, Callback<> on_slow)
    : runtime_{runtime},
      settings_{settings},
      address_{std::move(address)},
      on_slow_{std::move(on_slow)},
      watchdog_{runtime.clock} {}

void Channel::submit(Call call) {
  if (settings_.read_only && !only_reads(call.api)) {
    const Error refused = read_only_refusal(call.api);
    return fail_later(std::move(call), refused);
  }
  const Instant now = runtime_.clock.now();
  if (state_ == State::closed && now < next_attempt_) return fail_later(std::move(call), refusal_);
  if (idle()) {
    last_progress_ = now;
    distrusted_ = false;
  }
  if (state_ == State::open) {
    dispatch(std::move(call));
  } else {
    unsent_.push_back(std::move(call));
    if (state_ == State::closed) connect();
  }
  if (!watchdog_.pending()) watchdog_.after(std::min(slow_after, settings_.request_timeout), [this] { watch(); });
}

void Channel::connect() {
  state_ = State::connecting;
  runtime_.network.connect(address_, attempt_.guard([this](Result<std::unique_ptr<Connection>> connection) {
    if (!connection) {
      const bool refused = connection.error().code == ErrorCode::connection_refused;
      return close(refused ? "connection refused" : connection.error().message());
    }
    state_ = State::greeting;
    connection_ = *std::move(connection);
    if (const Security& security = settings_.security; security.uses_tls()) {
      KLOG_ASSERT(security.context != nullptr);
      connection_->secure(security.context, address_.host);
    }
    const auto on_close = [this](const Error& error) { lose(Error{error}); };
    const auto on_drained = [this] {
      if (undrained_.empty()) return;
      last_progress_ = runtime_.clock.now();
      for (Call& call : std::exchange(undrained_, {})) call.finish(Bytes{}, call.version);
    };
    connection_->start({[this](Bytes frame) { receive(std::move(frame)); }, on_close, on_drained}, max_response_size);
    constexpr protocol::Version newest = protocol::ApiVersionsRequest::api.max_version;
    greet(settings_.random_versions ? static_cast<protocol::Version>(runtime_.random.between(0, newest)) : newest);
  }));
}

void Channel::greet(protocol::Version version) {
  using protocol::ApiVersionsRequest, protocol::ApiVersionsResponse;
  auto on_answer = attempt_.guard([this, version](const Result<ApiVersionsResponse>& answer) {
    if (!answer) return close("it answers, but not in Kafka's plaintext protocol");
    served_.clear();
    for (const auto& api : answer->api_keys) served_[api.api_key] = {api.min_version, api.max_version};
    if (answer->error == ErrorCode::unsupported_version && version > 0) {
      const protocol::Version offered = served_[ApiVersionsRequest::api.key].second;
      return greet(offered > 0 && offered < version ? offered : protocol::Version{0});
    }
    if (answer->error != ErrorCode::none) return close(fmt::format("it answers ApiVersions with {}", answer->error));
    if (settings_.security.uses_sasl()) return log_in();
    suspects_login_ ? ask_whether_login_is_needed() : open();
  });
  ApiVersionsRequest request{.client_software_name = "klog", .client_software_version = KLOG_VERSION};
  send({ApiVersionsRequest::api, {}, encoder(std::move(request)), decoder<ApiVersionsResponse>(std::move(on_answer))},
       version);
}

void Channel::open() {
  state_ = State::open;
  suspects_login_ = false;
  backoff_.reset();
  for (Call& call : std::exchange(unsent_, {})) dispatch(std::move(call));
}

void Channel::lose(const Error& error) {
  const bool uses_tls = settings_.security.uses_tls();
  if (error.code == ErrorCode::tls_failed && state_ != State::open) {
    return be_locked_out(error.code, tls_fault_of(error),
                         uses_tls ? error.fix : "set security.protocol to SSL or SASL_SSL");
  }
  if (error.code == ErrorCode::message_too_large) return close("it answers, but not in Kafka's plaintext protocol");
  if (uses_tls && !error.fix.empty())
    return close("it hung up on TLS, as a plaintext listener does; check security.protocol");
  suspects_login_ = state_ == State::open && !has_served_;
  close("the connection was closed");
}

Result<protocol::Version> Channel::choose_version(const Call& call) {
  const protocol::Version ours_from = std::max(call.api.min_version, call.terms.min_version);
  const protocol::Version ours_to = std::min(call.api.max_version, call.terms.max_version);
  if (const auto served = served_.find(call.api.key); served != served_.end()) {
    const protocol::Version from = std::max(ours_from, served->second.first);
    const protocol::Version to = std::min(ours_to, served->second.second);
    if (from <= to) {
      return settings_.random_versions ? static_cast<protocol::Version>(runtime_.random.between(from, to)) : to;
    }
  }
  return fail(
      ErrorCode::unsupported_version,
      fmt::format("{} does not serve {} at any version from {} to {}", address_, call.api.name, ours_from, ours_to),
      "check that it is a broker's client listener, or upgrade the broker");
}

void Channel::dispatch(Call call) {
  const Result<protocol::Version> version = choose_version(call);
  if (!version) return fail_later(std::move(call), version.error());
  send(std::move(call), *version);
}

void Channel::send(Call call, protocol::Version version) {
  call.version = version;
  call.correlation_id = static_cast<std::int32_t>(requests_sent_++ & wire_max);
  connection_->send(std::exchange(call.encode, {})(version, call.correlation_id, settings_.client_id));
  (call.answered ? unanswered_ : undrained_).push_back(std::move(call));
}

void Channel::receive(Bytes frame) {
  const Result<std::int32_t> id = protocol::parse_correlation_id(frame);
  if (!id || unanswered_.empty() || *id != unanswered_.front().correlation_id) {
    return close("it answers what was not asked");
  }
  Call call = std::move(unanswered_.front());
  unanswered_.pop_front();
  has_served_ |= state_ == State::open;
  last_progress_ = runtime_.clock.now();
  call.finish(std::move(frame), call.version);
}

void Channel::close(std::string_view why) {
  if (state_ == State::open) return fail_all({ErrorCode::network_exception, fmt::format("lost {}: {}", address_, why)});
  fail_all({ErrorCode::connection_refused, fmt::format("{}: {}", address_, why),
            "check that the broker runs, and that its advertised.listeners can be reached from here"});
}

void Channel::fail_all(const Error& error) {
  if (state_ != State::open) {
    refusal_ = error;
    next_attempt_ = runtime_.clock.now() + backoff_.next(settings_, runtime_.random);
  }
  state_ = State::closed;
  attempt_.cancel();
  connection_.reset();
  watchdog_.cancel();
  for (auto* calls : {&unanswered_, &undrained_, &unsent_}) {
    for (Call& call : std::exchange(*calls, {})) fail_later(std::move(call), error);
  }
}

void Channel::fail_later(Call call, const Error& error) {
  runtime_.clock.defer(lifetime_.guard([finish = std::move(call.finish), error]() mutable { finish(fail(error), 0); }));
}

void Channel::watch() {
  if (idle()) return;
  const Duration wait = unanswered_.empty() ? Duration{} : unanswered_.front().terms.wait;
  const Duration overdue = runtime_.clock.now() - last_progress_ - wait;
  const Duration limit = state_ == State::connecting ? settings_.connect_timeout : settings_.request_timeout;
  const bool slow = overdue >= slow_after;
  if (overdue >= limit || (slow && distrusted_)) return close(fmt::format("no answer in {}", format_duration(overdue)));
  watchdog_.after(std::min(slow ? slow_after : slow_after - overdue, limit - overdue), [this] { watch(); });
  if (slow) on_slow_();
}

}  // namespace klog::client
