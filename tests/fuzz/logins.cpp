// What the two ends of a SASL login send each other, and the settings that hold users and certificates.
#include "fuzz/target.h"
#include "runtime/pem.h"
#include "security/jaas.h"

namespace klog::fuzz {
namespace {

using security::ScramClient, security::ScramMechanism, security::ScramServer;

const security::Credential& alices_credential() {
  static const security::Credential credential{ScramMechanism::sha256, security::min_iterations, "salt",
                                               std::string(32, 'k'), std::string(32, 's')};
  return credential;
}

void run_logins(std::string_view input) {
  accepted(security::parse_plain_token(input));
  accepted(security::parse_jaas(input));
  accepted(check_is_pem("store", input));
  tidy_pem(input);
  if (const Result<security::Users> users = security::parse_users(input); accepted(users)) {
    KLOG_ASSERT(must(security::parse_users(security::format_users(*users))) == *users);
  }
  accepted(ScramClient{ScramMechanism::sha256, {"alice", "secret"}, "mine"}.prove(input));

  Result<ScramServer> server = ScramServer::open(take_piece(input));
  if (!accepted(server)) return;
  server->challenge(alices_credential(), "theirs");
  KLOG_ASSERT(!accepted(server->check_proof(input)), "no password has that credential");
}

Seeds login_seeds() {
  return {security::plain_token({"alice", "secret"}),
          R"(org.apache.kafka.common.security.scram.ScramLoginModule required username="a\"b" password='c';)",
          "-----BEGIN CERTIFICATE----- AAAA BBBB -----END CERTIFICATE-----",
          security::format_users({{"alice", {{ScramMechanism::sha256, alices_credential()}}}}),
          "r=mine+,s=c2FsdA==,i=1",
          piece_of("n,a=al=2Cice,n=al=2Cice,r=mine") + "c=bixhPWFsPTJDaWNlLA==,r=minetheirs,p=" + std::string(43, 'A') +
              "="};
}

}  // namespace

const Target logins{"logins", run_logins, login_seeds};

}  // namespace klog::fuzz
