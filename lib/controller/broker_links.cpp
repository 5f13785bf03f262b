#include "controller/broker_links.h"

namespace klog::controller {

BrokerLinks::BrokerLinks(Runtime runtime, net::PeerServer& server) : runtime_{runtime} {
  server.serve(net::Service::controller,
               lifetime_.guard([this](std::unique_ptr<net::Link> link) { accept(std::move(link)); }));
}

void BrokerLinks::begin_reign(Handlers handlers) {
  reign_ = std::move(handlers);
  for (const auto& [id, link] : links_) send(id, Ready{});
}

void BrokerLinks::end_reign() {
  reign_.reset();
  links_.clear();
}

void BrokerLinks::send(LinkId id, const ControllerMessage& message) {
  if (const auto found = links_.find(id); found != links_.end()) found->second->send(encode(message));
}

void BrokerLinks::drop(LinkId id) { links_.erase(id); }

void BrokerLinks::drop_older(NodeId node, LinkId than) {
  std::erase_if(links_, [&](const auto& entry) { return entry.first < than && entry.second->peer().node == node; });
}

void BrokerLinks::accept(std::unique_ptr<net::Link> link) {
  const LinkId id{++accepted_};
  link->start({.on_message = [this, id](const Bytes& bytes) { receive(id, bytes); },
               .on_close = [this, id](const Error&) { lose(id); }});
  links_.emplace(id, std::move(link));
  if (reign_) send(id, Ready{});
}

void BrokerLinks::receive(LinkId id, const Bytes& bytes) {
  if (!reign_) return lose(id);
  const net::Identity peer = links_.at(id)->peer();  // A copy, as the handler may drop the link.
  Result<BrokerMessage> message = decode_broker_message(bytes);
  if (!message) {
    runtime_.logger.warn("closing the controller link of node {}: {}", peer.node, message.error());
    return lose(id);
  }
  reign_->on_message(id, peer, *std::move(message));
}

void BrokerLinks::lose(LinkId id) {
  const NodeId node = links_.at(id)->peer().node;
  links_.erase(id);
  if (reign_) reign_->on_close(id, node);
}

}  // namespace klog::controller
