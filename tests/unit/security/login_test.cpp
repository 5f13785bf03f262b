#include "security/jaas.h"
#include "security/principal_rules.h"
#include "security/sasl.h"
#include "support/test.h"

namespace klog::security {
namespace {

// Both ends, up to the client's proof.
struct ScramTalk {
  ScramTalk(ScramMechanism mechanism, const Login& login)
      : client{mechanism, login, fresh_sasl_nonce()},
        server{must(ScramServer::open(client.opening()))},
        proof{must(client.prove(
            server.challenge(Credential::of(SaltedPassword::of("right", mechanism)), fresh_sasl_nonce())))} {}

  ScramClient client;
  ScramServer server;
  std::string proof;
};

}  // namespace

TEST_CASE("SCRAM convinces both ends, whatever the name holds") {
  const ScramTalk talk{GENERATE(from_range(scram_mechanisms)), {"a=b,c=2C", "right"}};
  CHECK(talk.server.user() == "a=b,c=2C");
  CHECK(talk.client.check_closing(must(talk.server.check_proof(talk.proof))).has_value());
}

TEST_CASE("SCRAM refuses a wrong password, and what was overheard in another login") {
  const ScramTalk wrong{ScramMechanism::sha256, {"alice", "wrong"}};
  CHECK(wrong.server.check_proof(wrong.proof).error().cause == wrong_login);

  const ScramTalk one{ScramMechanism::sha256, {"alice", "right"}}, other{ScramMechanism::sha256, {"alice", "right"}};
  CHECK_FALSE(other.server.check_proof(one.proof));
  CHECK_FALSE(other.client.check_closing(must(one.server.check_proof(one.proof))));
}

TEST_CASE("a SCRAM client takes no challenge that is too cheap, endless, or not an answer to its own") {
  for (const char* challenge :
       {"r=mine+,s=c2FsdA==,i=1", "r=mine+,s=c2FsdA==,i=2000000000", "r=other,s=c2FsdA==,i=4096", ""}) {
    CHECK_FALSE(ScramClient(ScramMechanism::sha256, {"alice", "right"}, "mine").prove(challenge));
  }
}

TEST_CASE("PLAIN lets nobody act for another") {
  using namespace std::string_view_literals;
  CHECK(must(parse_plain_token(plain_token({"alice", "pass word"}))).password == "pass word");
  CHECK(must(parse_plain_token("alice\0alice\0right"sv)).user == "alice");
  for (const auto token : {"admin\0alice\0right"sv, "\0alice\0"sv, "\0\0right"sv, "alice"sv})
    CHECK_FALSE(parse_plain_token(token));
}

TEST_CASE("users come back from a setting, which holds no password") {
  const Users users{{"alice", credentials_for("open sesame")}};
  const std::string text = format_users(users);
  CHECK_FALSE(text.contains("sesame"));
  CHECK(text != format_users({{"alice", credentials_for("open sesame")}}));
  CHECK(must(parse_users(text)) == users);
  for (const auto& [mechanism, credential] : users.at("alice")) {
    CHECK(credential.accepts("open sesame"));
    CHECK_FALSE(credential.accepts("open sesame "));
  }
  CHECK_FALSE(parse_users(text.substr(0, text.size() - 8)));
  CHECK_FALSE(parse_users("alice:open sesame").error().message().contains("sesame"));
}

TEST_CASE("sasl.jaas.config is read with either quote, escapes and any order") {
  const std::string module = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
  CHECK(must(parse_jaas(module + "username='KEY' password='a/b+c;d';")).password == "a/b+c;d");
  CHECK(must(parse_jaas(module + "password = \"a\\\"b\\\\\"\n  username=alice ;")).password == "a\"b\\");
  CHECK_FALSE(parse_jaas(module + "username='alice';"));
  CHECK_FALSE(parse_jaas(module + "username='alice' password='sesame").error().message().contains("sesame"));
}

TEST_CASE("the first rule that matches a whole subject names the user") {
  const PrincipalRules rules =
      must(PrincipalRules::parse("RULE:^CN=(.*?),OU=Ops$/$1/U, RULE:CN=([^,]*),O=(.*)/$1@$2/L"));
  CHECK(rules.user_of("CN=Ann,OU=Ops") == "ANN");
  CHECK(rules.user_of("CN=Ann,O=Shop") == "ann@shop");
  CHECK(rules.user_of("OU=x,CN=Ann,O=Shop") == std::nullopt);
  CHECK(must(PrincipalRules::parse("DEFAULT")).user_of("CN=Ann,O=Shop") == "CN=Ann,O=Shop");
  CHECK_FALSE(PrincipalRules::parse("RULE:(/x/"));
}

}  // namespace klog::security
