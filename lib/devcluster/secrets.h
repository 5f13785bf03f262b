// What --tls and --sasl keep in dev-cluster.secrets/, which only its owner can open:
//
//   ca.pem, authority.pem     the certificate that clients trust, and the same with its key
//   broker.pem, client.pem    keys with their certificates, made again by every `up`
//   password, users           that of the user `admin`, and its hashes
//   peer.secret               what the brokers prove to each other
//   client.properties         a client's settings, as Java spells them
//   librdkafka.properties     and as librdkafka does
#pragma once

#include "client/security.h"
#include "devcluster/layout.h"
#include "devcluster/process.h"

namespace klog::devcluster {

// Makes what is missing. It does nothing for a cluster that is not secured.
Status make_secrets(const Layout& layout);

// To a broker's settings. The dev cluster's own client is always a super user, or it could not tell when all is ready.
void add_security(const Layout& layout, config::Properties& properties);
Status add_first_user(const Layout& layout, config::Properties& properties);

// In librdkafka's spelling.
Result<config::Properties> client_security_keys(const Layout& layout);
// The same, loaded, for a client on this machine.
Result<client::Security> local_security(const Layout& layout);
// Each key as KAFKA_SASL_USERNAME and so on, and KAFKA_CLIENT_CONFIG for Java's file.
Result<Variables> security_variables(const Layout& layout);

}  // namespace klog::devcluster
