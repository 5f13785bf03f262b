// TLS, logins and ACLs. A listener takes its own ssl. and sasl. settings from listener.name.NAME.SETTING.
#include "config/tables.h"

namespace klog::config {
namespace {

using enum Type;

constexpr Setting security_table[] = {
    {.name = "ssl.keystore.location",
     .type = string,
     .target = Setting::Combined{},
     .description = "A PEM file with this node's private key and its certificate, followed by those of any "
                    "intermediate authorities. New connections use it within a second of a change."},
    {.name = "ssl.keystore.key",
     .type = password,
     .target = Setting::Combined{},
     .description = "The key as PEM text, in place of a file."},
    {.name = "ssl.keystore.certificate.chain",
     .type = password,
     .target = Setting::Combined{},
     .description = "The certificates as PEM text, in place of a file."},
    {.name = "ssl.key.password", .type = password, .target = Setting::Combined{}, .description = "Decrypts the key."},
    {.name = "ssl.keystore.type",
     .type = string,
     .default_value = "PEM",
     .target = Setting::Combined{},
     .description =
         "A store is judged by its content. One that is not PEM is refused with the command that converts it."},
    {.name = "ssl.truststore.location",
     .type = string,
     .target = Setting::Combined{},
     .description = "A PEM file with the authorities that sign the certificates of clients and of other nodes. It is "
                    "reloaded like the keystore."},
    {.name = "ssl.truststore.certificates",
     .type = password,
     .target = Setting::Combined{},
     .description = "Those authorities as PEM text, in place of a file."},
    {.name = "ssl.truststore.type",
     .type = string,
     .default_value = "PEM",
     .target = Setting::Combined{},
     .description = "As ssl.keystore.type."},
    {.name = "ssl.client.auth",
     .type = string,
     .default_value = "none",
     .choices = "none,requested,required",
     .target = Setting::Combined{},
     .description =
         "Whether a client must, or may, show a certificate. Unless it logs in with SASL, that names its user."},
    {.name = "ssl.principal.mapping.rules",
     .type = string,
     .default_value = "DEFAULT",
     .target = Setting::Combined{},
     .description =
         "How a certificate's subject becomes a user's name, as in RULE:^CN=([^,]*).*$/$1/. DEFAULT keeps all of it."},
    {.name = "ssl.enabled.protocols",
     .type = list,
     .default_value = "TLSv1.2,TLSv1.3",
     .target = Setting::Combined{},
     .description = "The versions of TLS. Older ones are never spoken."},
    {.name = "ssl.endpoint.identification.algorithm",
     .type = string,
     .default_value = "https",
     .target = Setting::Combined{},
     .description =
         "With https, a node checks that another's certificate has the host that it dialled. Empty turns that off."},
    {.name = "sasl.enabled.mechanisms",
     .type = list,
     .default_value = "SCRAM-SHA-512,SCRAM-SHA-256,PLAIN",
     .target = Setting::Combined{},
     .description = "How clients of a SASL_SSL or SASL_PLAINTEXT listener may log in: by any of these three."},
    {.name = "sasl.static.users",
     .type = password,
     .target = Setting::Combined{},
     .description = "Users with hashed passwords, as `klog users hash` prints them. One of the same name in the "
                    "cluster's metadata replaces each. Kafka has no such setting."},
    {.name = "connection.failed.authentication.delay.ms",
     .type = int32,
     .default_value = "100",
     .max = 5000,
     .target = into<&BrokerConfig::failed_login_delay>,
     .description = "How long the answer to a failed login is held back."},
    {.name = "authorizer.class.name",
     .type = string,
     .target = Setting::Combined{},
     .description = "org.apache.kafka.metadata.authorizer.StandardAuthorizer switches ACLs on."},
    {.name = "super.users",
     .type = string,
     .target = Setting::Combined{},
     .description = "Principals that no ACL binds, with semicolons between, as in User:admin;User:ops."},
    {.name = "allow.everyone.if.no.acl.found",
     .type = boolean,
     .default_value = "false",
     .target = into<&BrokerConfig::allows_unguarded>,
     .description = "Whether a resource that has no ACL is open to all, or only to super users."},
    {.name = "peer.secret.file",
     .type = string,
     .target = into<&BrokerConfig::peer_secret_file>,
     .description = "A file with the secret that nodes prove to each other, of 16 characters or more. A node shows the "
                    "one on the first line, and accepts any. Kafka has no such setting."},
};

}  // namespace

std::span<const Setting> security_settings() { return security_table; }

}  // namespace klog::config
