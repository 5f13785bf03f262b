// The contract runs on the file store, and on S3 too if KLOG_TEST_S3_URL is set, as tests/cli/test_s3_store.py does.
#include "tiered/stores/stores.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <thread>

#include <fmt/ranges.h>

#include "base/random.h"
#include "base/strings.h"
#include "runtime/posix/process.h"
#include "support/test.h"
#include "tiered/stores/bucket.h"
#include "tiered/stores/credentials.h"
#include "tiered/stores/s3_writer.h"
#include "tiered/stores/xml.h"

namespace klog::tiered::stores {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;
using config::TieringConfig;
using Entries = std::vector<ObjectStore::Entry>;
using Range = ObjectStore::Range;

struct Scratch {
  Scratch() { REQUIRE(::mkdtemp(path.data()) != nullptr); }
  ~Scratch() { fs::remove_all(path); }

  std::string path = (fs::temp_directory_path() / "klog store XXXXXX").string();
};

TieringConfig server_under_test() {
  return {.url = posix::environment_variable("KLOG_TEST_S3_URL"),
          .s3_endpoint = posix::environment_variable("KLOG_TEST_S3_ENDPOINT"),
          .s3_region = posix::environment_variable("KLOG_TEST_S3_REGION"),
          .s3_ca_file = posix::environment_variable("KLOG_TEST_S3_CA_FILE")};
}

// An empty store with pages of three, of each kind in turn.
std::shared_ptr<ObjectStore> each_store(const Scratch& scratch) {
  TieringConfig s3 = server_under_test();
  const int kinds = s3.url.empty() ? 1 : 2;
  if (GENERATE_COPY(range(0, kinds)) == 0) return must(open_file_store({.url = "file://" + scratch.path}, 3));
  s3.url += fmt::format("/{:x}", random_bits());
  return must(open_s3_store(s3, 3));
}

std::string noise_of(std::size_t size) {
  Random random{size};
  std::string block(65'521, '\0');  // A prime, so that no two parts are alike.
  for (char& c : block) c = static_cast<char>(random.next());
  std::string bytes;
  while (bytes.size() < size) bytes += block;
  return bytes.substr(0, size);
}

Status put_object(ObjectStore& store, const std::string& key, std::string_view bytes) {
  const auto upload = KLOG_TRY(store.upload(key));
  KLOG_TRY(upload->write(bytes.substr(0, bytes.size() / 3)));
  KLOG_TRY(upload->write(bytes.substr(bytes.size() / 3)));
  return upload->finish();
}

Result<Entries> all_entries(ObjectStore& store, const std::string& prefix, bool removing = false) {
  Entries all;
  for (std::optional<std::string> cursor = ""; cursor;) {
    const auto page = KLOG_TRY(store.list(prefix, *cursor));
    for (const auto& entry : page.entries) {
      if (removing) KLOG_TRY(store.remove(entry));
      all.push_back(entry);
    }
    cursor = page.next;
  }
  std::ranges::sort(all);
  return all;
}

Environment variables(std::map<std::string, std::string> values) {
  return [values = std::move(values)](const char* name) { return values.contains(name) ? values.at(name) : ""; };
}

template <class T>
std::string config_refusal(const Result<T>& result) {
  REQUIRE(code_of(result) == ErrorCode::invalid_config);
  return result.error().message();
}

TEST_CASE("an object reads back whole and in ranges, until it is replaced or removed", "[contract]") {
  const Scratch scratch;
  const auto store = each_store(scratch);
  CHECK(code_of(store->read("a/b.log", {})) == ErrorCode::not_found);
  must(put_object(*store, "a/b.log", "0123456789"));
  CHECK(must(store->read("a/b.log", {})).view() == "0123456789");
  CHECK(must(store->read("a/b.log", Range{0, 10})).view() == "0123456789");
  CHECK(must(store->read("a/b.log", Range{9, 1})).view() == "9");
  for (const Range beyond : {Range{0, 11}, Range{9, 2}, Range{10, 1}, Range{1000, 5}}) {
    CHECK(code_of(store->read("a/b.log", beyond)) == ErrorCode::corrupt_message);
  }
  must(put_object(*store, "a/b.log", ""));
  CHECK(must(store->read("a/b.log", {})).empty());
  CHECK(code_of(store->read("a/b.log", Range{0, 1})) == ErrorCode::corrupt_message);
  must(store->remove({.key = "a/b.log"}));
  must(store->remove({.key = "a/b.log"}));
  CHECK(code_of(store->read("a/b.log", Range{0, 1})) == ErrorCode::not_found);
}

TEST_CASE("large objects survive the borders of parts, and the largest are read only in ranges", "[contract]") {
  constexpr std::size_t part = S3Writer::part_size;
  const Scratch scratch;
  const auto store = each_store(scratch);
  for (const std::size_t size : {part, part + 1, 2 * part, ObjectStore::max_whole_object + 1}) {
    const Bytes bytes{noise_of(size)};
    must(put_object(*store, "large", bytes.view()));
    CHECK((must(store->read("large", Range{5, size - 5})) == bytes.slice(5)));
    const auto whole = store->read("large", {});
    CHECK((size > ObjectStore::max_whole_object ? code_of(whole) == ErrorCode::corrupt_message : whole == bytes));
  }
  CHECK(must(all_entries(*store, "", true)) == Entries{{.key = "large"}});
}

TEST_CASE("a listing gives each key under its prefix once, also while they are removed", "[contract]") {
  const Scratch scratch;
  const auto store = each_store(scratch);
  CHECK(must(all_entries(*store, "t/")).empty());
  Entries expected;
  for (const char* key : {"t/0-a/x", "t/0.z", "t/0/a", "t/0/b", "t/0/c", "t/0/d/e", "t/00", "t/1/a", "t/1/b", "t/_"}) {
    must(put_object(*store, key, "x"));
    expected.push_back({.key = key});
  }
  must(put_object(*store, "t2/other", "x"));
  CHECK(must(store->list("t/", "")).next);
  CHECK(must(all_entries(*store, "t/")) == expected);
  CHECK(must(all_entries(*store, "t/", true)) == expected);
  CHECK(must(all_entries(*store, "")) == Entries{{.key = "t2/other"}});
}

TEST_CASE("an unfinished upload is listed, cannot be read, and can be swept or dropped", "[contract]") {
  const Scratch scratch;
  const auto store = each_store(scratch);
  const std::string bytes = noise_of(S3Writer::part_size + 1);
  const auto first = must(store->upload("t/key"));
  must(first->write(bytes));
  const Entries unfinished = must(all_entries(*store, "t/"));
  REQUIRE(unfinished.size() == 1);
  CHECK(unfinished[0].key == "t/key");
  CHECK(code_of(store->read("t/key", {})) == ErrorCode::not_found);
  auto second = must(store->upload("t/key"));
  must(second->write(bytes));
  CHECK(must(all_entries(*store, "t/")).size() == 2);
  CHECK(must(all_entries(*store, "s/")).empty());

  must(put_object(*store, "t/key", "finished"));
  must(store->remove(unfinished[0]));
  must(store->remove(unfinished[0]));
  CHECK(code_of(first->finish()) == ErrorCode::store_unavailable);
  second.reset();
  CHECK(must(all_entries(*store, "t/")) == Entries{{.key = "t/key"}});
  CHECK(must(store->read("t/key", {})).view() == "finished");
}

TEST_CASE("eight threads fill and empty one folder at once", "[contract]") {
  const Scratch scratch;
  const auto store = each_store(scratch);
  const auto work = [&](const std::string& key) -> Status {
    for (int round = 0; round < 15; ++round) {
      KLOG_TRY(put_object(*store, key, key));
      const Bytes back = KLOG_TRY(store->read(key, {}));
      if (back.view() != key) return fail(ErrorCode::corrupt_message);
      KLOG_TRY(store->remove({.key = key}));
    }
    return {};
  };
  std::vector<Status> outcomes(8);
  {
    std::vector<std::jthread> threads;
    for (Status& outcome : outcomes) {
      threads.emplace_back([&, key = fmt::format("a/b/{}", threads.size())] { outcome = work(key); });
    }
  }
  for (const Status& outcome : outcomes) must(outcome);
  CHECK(must(all_entries(*store, "a/")).empty());
}

TEST_CASE("a key cannot leave the store, and a cancelled store does nothing", "[contract]") {
  const Scratch scratch;
  const auto store = each_store(scratch);
  const auto refuses_all = [&](const std::string& key) {
    CHECK(code_of(store->upload(key)) == ErrorCode::store_unavailable);
    CHECK(code_of(store->read(key, {})) == ErrorCode::store_unavailable);
    CHECK(code_of(store->list(key + "/", "")) == ErrorCode::store_unavailable);
    CHECK(code_of(store->remove({.key = key})) == ErrorCode::store_unavailable);
  };
  for (const char* key : {"", "../a", "a/../../b", "/a", "a//b", "a?b", "a b"}) refuses_all(key);
  const auto upload = must(store->upload("a"));
  store->cancel();
  refuses_all("a");
  CHECK(code_of(upload->finish()) == ErrorCode::store_unavailable);
}

TEST_CASE("the file store never makes its root, and removes only directories that are empty") {
  const Scratch scratch;
  const std::string root = scratch.path + "/deep/root";
  const auto store = must(open_store({.url = "file://" + root + "/"}));
  CHECK(code_of(store->upload("a/b")) == ErrorCode::store_unavailable);
  CHECK(code_of(store->read("a/b", {})) == ErrorCode::store_unavailable);
  CHECK(fs::is_empty(scratch.path));
  fs::create_directories(root);
  must(put_object(*store, "a/b/c", "x"));
  std::ofstream{root + "/a/not ours"} << "x";
  CHECK(code_of(store->remove({.key = "a"})) == ErrorCode::store_unavailable);
  CHECK(must(all_entries(*store, "a/", true)) == Entries{{.key = "a/b/c"}});
  CHECK(!fs::exists(root + "/a/b"));
  CHECK(fs::exists(root + "/a/not ours"));
}

TEST_CASE("a file store whose root is a file is unavailable, not empty") {
  const Scratch scratch;
  std::ofstream{scratch.path + "/file"} << "x";
  const auto store = must(open_store({.url = "file://" + scratch.path + "/file"}));
  CHECK(code_of(store->upload("a/b")) == ErrorCode::store_unavailable);
  CHECK(code_of(store->read("a/b", {})) == ErrorCode::store_unavailable);
  CHECK(code_of(store->list("a/", "")) == ErrorCode::store_unavailable);
}

TEST_CASE("the settings say where a bucket is") {
  using enum TieringConfig::PathStyle;
  const auto url_of = [](const TieringConfig& config, std::map<std::string, std::string> values = {}) {
    const Bucket bucket = must(Bucket::resolve(config, variables(std::move(values))));
    return bucket.url + bucket.prefix;
  };
  CHECK(url_of({.url = "s3://logs"}) == "https://logs.s3.us-east-1.amazonaws.com/");
  CHECK(url_of({.url = "s3://logs/a/b/"}, {{"AWS_DEFAULT_REGION", "d"}}) == "https://logs.s3.d.amazonaws.com/a/b/");
  CHECK(url_of({.url = "s3://logs/"}, {{"AWS_DEFAULT_REGION", "d"}, {"AWS_REGION", "r"}}) ==
        "https://logs.s3.r.amazonaws.com/");
  CHECK(url_of({.url = "s3://my.logs/a", .s3_region = "cn-north-1"}, {{"AWS_REGION", "r"}}) ==
        "https://s3.cn-north-1.amazonaws.com.cn/my.logs/a/");
  CHECK(url_of({.url = "s3://logs", .s3_path_style = always}) == "https://s3.us-east-1.amazonaws.com/logs/");
  CHECK(url_of({.url = "s3://logs", .s3_endpoint = "HTTP://[::1]:9000/"}) == "http://[::1]:9000/logs/");
  CHECK(url_of({.url = "s3://logs", .s3_endpoint = "https://s3.test", .s3_path_style = never}) ==
        "https://logs.s3.test/");
}

TEST_CASE("a malformed setting is named, and its value is not repeated") {
  const auto check = [](const TieringConfig& config, const std::string& setting) {
    CHECK_THAT(config_refusal(open_store(config)), Contains("remote.storage." + setting) && !Contains("hunter2"));
  };
  for (const char* url : {"", "ftp://me:hunter2@host", "file://me:hunter2@host/a", "file://", "file://a", "s3://",
                          "s3://me:hunter2@logs/a", "s3://Logs", "s3://host:9000/logs", "s3://logs/a b",
                          "s3://logs/a/../b", "s3://logs//a", "s3://logs/a?key=hunter2"}) {
    check({.url = url}, "url");
  }
  for (const char* endpoint : {"host:9000", "ftp://host", "http://", "http://me:hunter2@host", "http://host/path",
                               "http://host:99999", "http://host?hunter2", "http://ho\nst"}) {
    check({.url = "s3://logs", .s3_endpoint = endpoint}, "s3.endpoint");
  }
  check({.url = "s3://logs", .s3_region = "evil.test/"}, "s3.region");
  check({.url = "s3://logs", .s3_region = "r", .s3_ca_file = "/no/such/file"}, "s3.ca.file");
  check({.url = "s3://logs", .s3_endpoint = "http://127.0.0.1", .s3_path_style = TieringConfig::PathStyle::never},
        "s3.path.style");
}

TEST_CASE("a credentials file reads the same however it is laid out") {
  const char* text = GENERATE(
      "[default]\naws_access_key_id=ID\naws_secret_access_key=a/b+#=",
      "\xef\xbb\xbf[default]\r\n\r\naws_access_key_id = ID\r\naws_secret_access_key = a/b+#=\r\n",
      "# note\n  [ Default ] ; note\n;aws_session_token=no\n\tAWS_Access_Key_Id\t=\tID # note\nregion=r\n"
      "AWS_SECRET_ACCESS_KEY=a/b+#=\n[other]\naws_session_token=no\n",
      "[DEFAULT]\naws_session_token=no\n[default]\naws_access_key_id=ID\naws_secret_access_key=a/b+#=\n[broken\n"
      "aws_session_token=no");
  CHECK(must(parse_credentials(text, "default")) == Credentials{.key_id = "ID", .secret = "a/b+#="});
  CHECK_THAT(config_refusal(parse_credentials(text, "absent")), Contains("no such profile"));
}

TEST_CASE("credentials come from the variables, or else from a file that may be rotated") {
  const Scratch home;
  const std::string file = home.path + "/.aws/credentials";
  const auto find = [&](std::map<std::string, std::string> values) {
    values["HOME"] = home.path;
    return CredentialSource::find(variables(std::move(values)));
  };
  CHECK_THAT(config_refusal(find({})), Contains(file) && Contains("AWS_ACCESS_KEY_ID"));
  fs::create_directory(home.path + "/.aws");
  std::ofstream{file} << "[default]\naws_access_key_id=A\naws_secret_access_key=a\n"
                         "[work]\naws_access_key_id=W\naws_secret_access_key=w\naws_session_token=t\n";
  CHECK(must(find({{"AWS_PROFILE", "work"}}))->current() == Credentials{"W", "w", "t"});
  CHECK(must(find({{"AWS_ACCESS_KEY_ID", "E"}, {"AWS_SECRET_ACCESS_KEY", "e"}}))->current() == Credentials{"E", "e"});
  CHECK_THAT(config_refusal(find({{"AWS_ACCESS_KEY_ID", "E"}})), Contains("secret access key is missing"));
  CHECK_THAT(config_refusal(find({{"AWS_SHARED_CREDENTIALS_FILE", "/no/such"}})), Contains("/no/such"));
  CHECK_THAT(config_refusal(find({{"AWS_ACCESS_KEY_ID", "E\r\nHost: x"}, {"AWS_SECRET_ACCESS_KEY", "hunter2"}})),
             Contains("control character") && !Contains("hunter2"));

  const auto source = must(find({}));
  std::ofstream{file} << "[default]\naws_access_key_id=B\n";
  CHECK(source->current() == Credentials{"A", "a"});
  std::ofstream{file, std::ios::app} << "aws_secret_access_key=b\n";
  CHECK(source->current() == Credentials{"B", "b"});
}

TEST_CASE("XML elements are found by their whole name, and their entities are decoded") {
  const std::string_view list = R"(<L xmlns="x"><KeyCount>2</KeyCount><Key>a</Key><Key/><Key >b</Key><Key>cut</L>)";
  CHECK(xml::elements(list, "Key") == std::vector<std::string_view>{"a", "", "b"});
  CHECK(xml::elements(list, "L").size() == 1);
  CHECK(xml::text("<Key", "Key").empty());
  CHECK(xml::text("<K>&amp;lt;&quot;&#34;&#x41;&#999;&no;&;&</K>", "K") == "&lt;\"\"A&#999;&no;&;&");
  CHECK(xml::escape("\"<a&b>\"") == "&quot;&lt;a&amp;b&gt;&quot;");
}

Result<std::string> make_call(ObjectStore& store, std::string_view call) {
  const auto text_of = [](const Result<Bytes>& bytes) -> Result<std::string> {
    if (!bytes) return fail(bytes.error());
    return std::string{bytes->view()};
  };
  if (call == "read") return text_of(store.read("t/key", {}));
  if (call == "range") return text_of(store.read("t/key", Range{2, 3}));
  std::string said;
  if (call == "list") {
    const Entries entries = KLOG_TRY(all_entries(store, "t/"));
    for (const auto& entry : entries) said += fmt::format("{}#{} ", entry.key, entry.upload);
  } else if (call == "remove") {
    KLOG_TRY(store.remove({.key = "t/key"}));
  } else {
    KLOG_TRY(put_object(store, "t/key", noise_of(call == "multipart" ? S3Writer::part_size + 1 : 100)));
  }
  return said;
}

// For test_s3_store.py, which judges what is printed. The end of the standard input cancels the call.
TEST_CASE("one call to a server", "[.call]") {
  const auto store = must(open_store(server_under_test()));
  const std::jthread caller{[&] {
    const auto said = make_call(*store, posix::environment_variable("KLOG_TEST_S3_CALL"));
    std::cerr << fmt::format("{}: {}\n", code_of(said), said ? printable(*said) : said.error().message());
  }};
  CHECK(std::cin.get() == EOF);
  store->cancel();
}

}  // namespace
}  // namespace klog::tiered::stores
