#include "tools/doctor.h"

#include <algorithm>
#include <list>
#include <map>

#include "base/strings.h"
#include "client/channel.h"
#include "client/loop_thread.h"
#include "config/endpoints.h"
#include "protocol/messages/metadata.h"

namespace klog::tools {
namespace {

using protocol::MetadataResponse;

struct Greeting {
  Result<MetadataResponse> view;
  Duration took{};
};

// All at once, so that silent addresses cost one timeout together.
Result<std::vector<Greeting>> greet_all(const client::Settings& settings, const std::vector<Address>& addresses) {
  std::vector<Greeting> greetings(addresses.size());
  if (addresses.empty()) return greetings;
  client::LoopThread thread;
  std::list<client::Channel> channels;
  std::size_t pending = addresses.size();
  Callback<Status> finish;
  const Status finished = thread.call<void>([&](Callback<Status> done) {
    finish = std::move(done);
    protocol::MetadataRequest request;
    request.topics.emplace();
    const Instant start = thread.runtime().clock.now();
    for (std::size_t i = 0; i < addresses.size(); ++i) {
      channels.emplace_back(thread.runtime(), settings, addresses[i], [] {})
          .call(request, {.min_version = 4}, [&, i, start](Result<MetadataResponse> view) {
            greetings[i] = {std::move(view), thread.runtime().clock.now() - start};
            if (--pending == 0) finish(Status{});
          });
    }
  });
  thread.run([&] { channels.clear(); });
  KLOG_TRY(finished);
  return greetings;
}

std::string advice_on_advertised(const Address& address, const Address& bootstrap) {
  if (config::is_loopback(address.host) && !config::is_loopback(bootstrap.host)) {
    return "that address works only on the broker's own machine, so put one that others can reach in its "
           "advertised.listeners";
  }
  return "check that the broker runs, and that its advertised.listeners can be reached from here";
}

class Examination {
 public:
  explicit Examination(client::Settings settings) : settings_{std::move(settings)} {}

  Result<Diagnosis> run() {
    const std::vector<Greeting> first = KLOG_TRY(greet_all(settings_, settings_.bootstrap));
    for (std::size_t i = 0; i < first.size(); ++i) judge_bootstrap(settings_.bootstrap[i], first[i]);

    std::vector<Address> addresses;
    for (const auto& [advert, told_by] : adverts_) addresses.push_back(advert.second);
    const std::vector<Greeting> second = KLOG_TRY(greet_all(settings_, addresses));
    for (auto greeting = second.begin(); const auto& [advert, told_by] : adverts_) {
      judge_advertised(advert.first, advert.second, told_by, *greeting++);
    }
    return std::move(diagnosis_);
  }

 private:
  void judge_bootstrap(const Address& address, const Greeting& greeting) {
    if (!greeting.view && client::is_lockout(greeting.view.error().code)) {
      diagnosis_.lockout = greeting.view.error();
      return record(address, std::nullopt, greeting, "locked_out", greeting.view.error().message());
    }
    if (!greeting.view) {
      return record(address, std::nullopt, greeting, "bootstrap_unreachable",
                    fmt::format("a bootstrap address fails ({}); check it, and that its broker runs",
                                greeting.view.error().cause));
    }
    if (!diagnosis_.cluster_id) diagnosis_.cluster_id = greeting.view->cluster_id.value_or("");
    if (is_stranger(greeting)) {
      return record(address, std::nullopt, greeting, "other_cluster",
                    fmt::format("bootstrap address {} {}; list the brokers of one cluster only", address,
                                stranger_words(greeting)));
    }
    record(address, std::nullopt, greeting);
    for (const auto& broker : greeting.view->brokers) {
      adverts_.try_emplace({broker.node_id, {broker.host, static_cast<std::uint16_t>(broker.port)}}, address);
    }
  }

  void judge_advertised(NodeId broker, const Address& address, const Address& told_by, const Greeting& greeting) {
    const auto complain = [&](std::string_view kind, std::string_view fault) {
      record(address, broker, greeting, kind, fmt::format("broker {} advertises {}, which {}", broker, address, fault));
    };
    const auto twin = std::ranges::find_if(
        adverts_, [&](const auto& other) { return other.first.first != broker && other.first.second == address; });
    if (!greeting.view && client::is_lockout(greeting.view.error().code)) {
      complain("locked_out", fmt::format("fails: {}", greeting.view.error()));
    } else if (!greeting.view) {
      complain("advertised_unreachable",
               fmt::format("fails ({}); {}", greeting.view.error().cause, advice_on_advertised(address, told_by)));
    } else if (is_stranger(greeting)) {
      complain("other_cluster", stranger_words(greeting) + "; correct its advertised.listeners");
    } else if (twin != adverts_.end()) {
      complain("shared_address",
               fmt::format("broker {} advertises too; give each its own advertised.listeners", twin->first.first));
    } else {
      record(address, broker, greeting);
    }
  }

  bool is_stranger(const Greeting& greeting) const {
    return greeting.view->cluster_id.value_or("") != diagnosis_.cluster_id;
  }

  std::string stranger_words(const Greeting& greeting) const {
    return fmt::format("leads to cluster {}, not {}", quote(greeting.view->cluster_id.value_or("")),
                       quote(*diagnosis_.cluster_id));
  }

  void record(const Address& address, std::optional<NodeId> broker, const Greeting& greeting,
              std::string_view kind = {}, std::string message = {}) {
    Contact& contact = diagnosis_.contacts.emplace_back(address, broker);
    if (greeting.view) contact.latency = greeting.took;
    if (!kind.empty()) contact.problem = Problem{kind, std::move(message), broker};
  }

  client::Settings settings_;
  Diagnosis diagnosis_;
  // Each broker's address, and the bootstrap address that told of it. Two listeners tell different ones.
  std::map<std::pair<NodeId, Address>, Address> adverts_;
};

}  // namespace

Result<Diagnosis> diagnose(client::Settings settings) {
  settings.connect_timeout = settings.request_timeout = settings.timeout;
  return Examination{std::move(settings)}.run();
}

}  // namespace klog::tools
