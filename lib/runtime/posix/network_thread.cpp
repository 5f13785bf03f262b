#include "runtime/posix/network_thread.h"

#include <future>

#include "runtime/posix/signals.h"

namespace klog::posix {
namespace {

class RelayedListener final : public Listener {
 public:
  RelayedListener(NetworkThread& acceptor, ListeningSocket socket, Callback<SharedSocket> on_accept)
      : acceptor_{acceptor},
        number_{acceptor.take_number()},
        address_{socket.address},
        on_accept_{std::make_shared<Callback<SharedSocket>>(std::move(on_accept))} {
    auto hand_over =
        lifetime_.guard([this](SharedSocket accepted) { (*std::shared_ptr{on_accept_})(std::move(accepted)); });
    acceptor.post([number = number_, socket = std::move(socket), hand_over](NetworkThread::Inside& inside) mutable {
      inside.served[number] =
          make_listener(inside.context, std::move(socket), [&inside, hand_over](SharedSocket accepted) {
            inside.to_loop.post(
                [hand_over, accepted = std::move(accepted)]() mutable { hand_over(std::move(accepted)); });
          });
    });
    acceptor.flush();
  }

  // It waits, so that the port is free on return. The acceptor never blocks.
  ~RelayedListener() override {
    std::promise<void> closed;
    const std::future<void> done = closed.get_future();
    acceptor_.post([number = number_, closed = std::move(closed)](NetworkThread::Inside& inside) mutable {
      inside.served.erase(number);
      closed.set_value();
    });
    acceptor_.flush();
    done.wait();
  }

  const Address& address() const override { return address_; }

 private:
  NetworkThread& acceptor_;
  std::uint64_t number_;
  Address address_;
  std::shared_ptr<Callback<SharedSocket>> on_accept_;  // The running call may destroy the listener.
  Lifetime lifetime_;
};

}  // namespace

NetworkThread::NetworkThread(const char* name, std::unique_ptr<Reactor> own, Reactor& loop, Logger& logger,
                             std::size_t backlog_limit)
    : reactor_{std::move(own)},
      logger_{*loop.mailbox, logger},
      inside_{.context = {*reactor_, logger_, backlog_limit}, .to_loop = {*reactor_, loop}},
      to_thread_{loop, *reactor_},
      thread_{start_quiet_thread(name, [this] { reactor_->run(); })} {}

NetworkThread::~NetworkThread() {
  post([this](Inside& inside) {
    inside.served.clear();
    reactor_->stop();
  });
  flush();
  thread_.join();
  reactor_->drop_tasks();
}

void NetworkThread::RelayedLogger::write(LogLevel, std::string_view message) {
  loop_.post([&logger = logger_, message = std::string{message}] { logger.warn("{}", message); });
}

std::unique_ptr<Listener> relay_listener(NetworkThread& acceptor, ListeningSocket socket,
                                         Callback<SharedSocket> on_accept) {
  return std::make_unique<RelayedListener>(acceptor, std::move(socket), std::move(on_accept));
}

}  // namespace klog::posix
