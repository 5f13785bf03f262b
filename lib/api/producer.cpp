#include "api/sending.h"

namespace klog::v1 {
namespace {

client::CustomPartitioner guarded(Partitioner choose) {
  return [choose = std::move(choose)](auto topic, auto key, auto value, std::size_t count) {
    try {
      return PartitionId{choose(topic, key, value, static_cast<std::int32_t>(count))};
    } catch (...) {
      return none_of<PartitionId>;
    }
  };
}

}  // namespace

class Producer::State {
 public:
  explicit State(const client::Settings& settings) : warn_{settings.on_warning}, sending_{settings} {}

  ~State() {
    try {
      flush();
    } catch (const std::exception& error) {
      warn_(fmt::format("a producer ended with a failure that no flush() reported: {}", error.what()));
    } catch (...) {
      warn_("a producer ended after a delivery callback had thrown");
    }
  }

  void send(std::string_view topic, const Record& record, OnDelivery on_delivery) {
    const auto turn = sending_.take_turn();
    sending_.send(topic, record, std::move(on_delivery));
  }

  void flush() {
    const auto turn = sending_.take_turn();
    sending_.flush();
  }

 private:
  OnWarning warn_;
  Sending sending_;
};

Producer::Producer(std::string_view brokers, const Settings& settings, OnWarning on_warning)
    : Producer{brokers, settings, std::move(on_warning), {}} {}

Producer::Producer(std::string_view brokers, const Settings& settings, OnWarning on_warning, Partitioner partitioner) {
  Settings plain = settings;
  const bool had_id = plain.erase("transactional.id") > 0;
  client::Settings inner = inner_settings(brokers, plain, std::move(on_warning));
  if (had_id) inner.on_warning("client setting 'transactional.id' is ignored, as only a TransactionalProducer has one");
  if (partitioner) inner.partitioner = guarded(std::move(partitioner));
  state_ = std::make_unique<State>(inner);
}

Producer::Producer(Producer&&) noexcept = default;
Producer& Producer::operator=(Producer&&) noexcept = default;
Producer::~Producer() = default;

void Producer::send(std::string_view topic, const Record& record, OnDelivery on_delivery) {
  state_of(state_).send(topic, record, std::move(on_delivery));
}

void Producer::flush() { state_of(state_).flush(); }

}  // namespace klog::v1
