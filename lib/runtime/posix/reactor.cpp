#include "runtime/posix/reactor.h"

#include <sys/eventfd.h>

namespace klog::posix {
namespace {

void run_each(std::vector<Callback<>> tasks) {
  for (Callback<>& task : tasks) std::exchange(task, nullptr)();
}

}  // namespace

Result<std::unique_ptr<Reactor>> Reactor::open() {
  Descriptor epoll{::epoll_create1(EPOLL_CLOEXEC)};
  Descriptor bell{epoll ? ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1};
  if (bell) return std::make_unique<Reactor>(std::move(epoll), std::move(bell));
  return fail(ErrorCode::network_exception, "cannot start an event loop: " + describe_errno(errno),
              "close some files, or raise the limit with `ulimit -n`");
}

Reactor::Reactor(Descriptor epoll, Descriptor bell)
    : poller{std::move(epoll)},
      mailbox{std::make_shared<Mailbox>(std::move(bell))},
      mail_watch_{poller, mailbox->bell(), [this](Readiness) { run_each(mailbox->take()); }} {
  mail_watch_.want_read(true);
}

void Reactor::run() {
  do {
    poller.dispatch(scheduler.idle_time());
    scheduler.finish_turn();
  } while (!stop_requested_.exchange(false));
}

// The reactor may be destroyed as soon as it has seen the request, so this keeps the mailbox alive.
void Reactor::stop() {
  const std::shared_ptr<Mailbox> kept = mailbox;
  stop_requested_ = true;
  kept->wake();
}

void Reactor::drop_tasks() {
  mailbox->take();
  scheduler.drop_all();
}

void Courier::post(Callback<> task) {
  if (parcel_.empty()) from_.defer_write(lifetime_.guard([this] { flush(); }));
  parcel_.push_back(std::move(task));
}

void Courier::flush() {
  if (!parcel_.empty()) to_.post([parcel = std::exchange(parcel_, {})]() mutable { run_each(std::move(parcel)); });
}

}  // namespace klog::posix
