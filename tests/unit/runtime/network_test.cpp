#include <list>

#include <sys/resource.h>

#include "runtime/posix/backlog.h"
#include "runtime/posix/descriptor.h"
#include "runtime/posix/frame_reader.h"
#include "runtime/posix/scheduler.h"
#include "unit/runtime/stage.h"

namespace klog {
namespace {

Payload text(std::string content) { return Payload{Bytes{std::move(content)}}; }

std::string noise(std::size_t size) {
  std::string bytes(size, 0);
  for (std::size_t i = 0; i < std::min<std::size_t>(size, 4093); ++i) bytes[i] = static_cast<char>(Random{i}.next());
  for (std::size_t done = 4093; done < size; done *= 2) bytes.copy(&bytes[done], std::min(done, size - done));
  return bytes;
}

// One end of a connection, which keeps what it hears.
struct End {
  void adopt(std::unique_ptr<Connection> opened) {
    connection = std::move(opened);
    connection->start({.on_frame =
                           [this](Bytes frame) {
                             frames.emplace_back(frame.view());
                             after_frame();
                           },
                       .on_close = [this](const Error& error) { closed = error.code; },
                       .on_drained = [this] { ++drains; }},
                      max_frame_size);
  }

  std::size_t max_frame_size = 64 << 20;
  std::function<void()> after_frame = [] {};
  std::unique_ptr<Connection> connection;
  std::vector<std::string> frames;
  std::optional<ErrorCode> closed;
  int drains = 0;
};

struct Pair {
  Pair(Runtime client_side, Runtime server_side, const std::string& listen_on, const std::string& dial) {
    listener = must(server_side.network.listen({listen_on, 0}, [this](auto c) { server.adopt(std::move(c)); }));
    client_side.network.connect({dial, listener->address().port}, [this](auto c) { client.adopt(must(std::move(c))); });
  }
  explicit Pair(Stage& stage, std::size_t server_limit = 64 << 20)
      : Pair{stage.runtime(), stage.runtime(), "127.0.0.1", "localhost"} {
    server.max_frame_size = server_limit;
    REQUIRE(stage.run_until([this] { return connected(); }));
  }
  bool connected() const { return client.connection && server.connection; }

  End client, server;
  std::unique_ptr<Listener> listener;
};

std::shared_ptr<File> file_with(Stage& stage, std::string_view content) {
  auto file = must(stage.runtime().disk.open(stage.path("segment"), Disk::Open::fresh));
  must(file->append(content));
  return file;
}

ErrorCode connect_outcome(Stage& stage, const Address& address) {
  std::optional<ErrorCode> outcome;
  stage.runtime().network.connect(address, [&](auto result) { outcome = code_of(result); });
  CHECK_FALSE(outcome);
  REQUIRE(stage.run_until([&] { return outcome.has_value(); }));
  return *outcome;
}

}  // namespace

TEST_CASE("frames of every size arrive whole and in order") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  std::vector<std::string> sent;
  for (const std::size_t size : {0, 1, 65'532, 65'533, 3, 1 << 20, 5'000'000, 0, 70'000}) sent.push_back(noise(size));
  for (int i = 0; i < 3000; ++i) sent.push_back(std::to_string(i));
  for (const std::string& frame : sent) pair.client.connection->send(text(frame));
  REQUIRE(stage.run_until([&] { return pair.server.frames.size() == sent.size() && pair.client.drains > 0; }));
  CHECK((pair.server.frames == sent));
  CHECK(pair.client.drains == 1);
  CHECK(pair.client.connection->local_address() == pair.server.connection->remote_address());
}

TEST_CASE("a stream that comes a byte at a time gives the same frames") {
  using namespace std::string_view_literals;
  posix::FrameReader reader;
  reader.set_max_frame_size(10);
  std::vector<std::string> frames;
  for (const char& byte : "\0\0\0\2hi\0\0\0\0\0\0\0\1!"sv) {
    std::string_view input{&byte, 1};
    if (const auto frame = must(reader.next(input))) frames.emplace_back(frame->view());
  }
  CHECK(frames == std::vector<std::string>{"hi", "", "!"});
  std::string_view negative = "\xff\xff\xff\xff";
  CHECK(code_of(reader.next(negative)) == ErrorCode::message_too_large);
}

TEST_CASE("past the limit on bytes in transit, the connection that has stalled longest goes") {
  posix::Scheduler scheduler;
  posix::Backlog backlog{scheduler, 100};
  std::string evicted;
  posix::Backlog::Share idle{backlog, [&] { evicted += "idle "; }}, busy{backlog, [&] { evicted += "busy "; }},
      stalled{backlog, [&] { evicted += "stalled "; }};
  busy.hold(50);
  stalled.hold(50);
  busy.note_progress();
  scheduler.finish_turn();
  CHECK(evicted.empty());

  idle.hold(1);
  scheduler.finish_turn();
  CHECK(evicted == "stalled ");

  idle.hold(1000);
  scheduler.finish_turn();
  CHECK(evicted == "stalled busy ");
}

TEST_CASE("file regions, small and large, go out between buffers") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  const std::string content = noise(12'000'000);
  const auto file = file_with(stage, content);
  std::vector<std::size_t> lengths(40, 10'000);
  lengths.insert(lengths.end(), {1, 11'000'000, 20'000, 5});
  Payload payload;
  std::string expected;
  for (const std::size_t length : lengths) {
    payload.append(FileRegion{.file = file, .position = expected.size(), .length = length});
    payload.append(Bytes{"|"});
    expected += content.substr(expected.size(), length) + "|";
  }
  pair.server.connection->send(std::move(payload));
  REQUIRE(stage.run_until([&] { return !pair.client.frames.empty(); }));
  CHECK((pair.client.frames[0] == expected));
}

TEST_CASE("truncating a file into a queued region closes the connection") {
  const bool real = real_or_simulated();
  const std::size_t length = GENERATE(100, 100'000);
  Stage stage{real, with_threads_or_not()};
  Pair pair{stage};
  const auto file = file_with(stage, noise(length));
  pair.server.connection->send(Payload{FileRegion{.file = file, .length = length}});
  must(file->truncate(10));
  if (real) must(file->append(noise(length)));
  REQUIRE(stage.run_until([&] { return pair.client.closed && pair.server.closed; }));
  CHECK(pair.client.frames.empty());
}

TEST_CASE("a reader that pauses after each frame gets the rest when it resumes") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  pair.server.after_frame = [&] { pair.server.connection->set_reading(false); };
  for (const char* frame : {"a", "b", "c"}) pair.client.connection->send(text(frame));
  pair.client.connection.reset();
  for (std::size_t count = 1; count <= 3; ++count) {
    REQUIRE(stage.run_until([&] { return pair.server.frames.size() >= count; }));
    pair.server.connection->set_reading(true);
    CHECK(pair.server.frames.size() == count);
  }
  REQUIRE(stage.run_until([&] { return pair.server.closed.has_value(); }));
  CHECK(pair.server.frames == std::vector<std::string>{"a", "b", "c"});
  CHECK(pair.server.closed == ErrorCode::network_exception);
}

TEST_CASE("a reader that has paused with the last frame hears of the close only when it resumes") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  pair.server.after_frame = [&] { pair.server.connection->set_reading(false); };
  pair.client.connection->send(text("last"));
  pair.client.connection.reset();
  REQUIRE(stage.run_until([&] { return pair.server.frames.size() == 1 && pair.server.connection->is_abandoned(); }));
  Pair later{stage};  // Its round trips leave room for the news to come.
  CHECK_FALSE(pair.server.closed);
  pair.server.connection->set_reading(true);
  CHECK(stage.run_until([&] { return pair.server.closed.has_value(); }));
}

TEST_CASE("a close can be seen behind frames that are not read yet") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  pair.server.connection->set_reading(false);
  pair.client.connection->send(text("last words"));
  REQUIRE(stage.run_until([&] { return pair.client.drains == 1; }));
  CHECK_FALSE(pair.server.connection->is_abandoned());
  pair.client.connection.reset();
  REQUIRE(stage.run_until([&] { return pair.server.connection->is_abandoned(); }));
  CHECK(pair.server.frames.empty());
}

TEST_CASE("sends back up while the peer does not read") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  pair.server.connection->set_reading(false);
  const Payload megabyte = text(noise(1 << 20));
  for (int i = 0; i < 48; ++i) pair.client.connection->send(megabyte);
  REQUIRE(stage.run_until([&] { return pair.client.connection->unsent_bytes() < 48 << 20; }));
  CHECK(pair.client.connection->unsent_bytes() > 0);
  CHECK(pair.client.drains == 0);

  pair.server.connection->set_reading(true);
  REQUIRE(stage.run_until([&] { return pair.server.frames.size() == 48 && pair.client.drains > 0; }));
  CHECK(pair.client.connection->unsent_bytes() == 0);
  CHECK(pair.client.drains == 1);
}

TEST_CASE("a frame over the limit closes its connection") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage, 4};
  for (const char* frame : {"four", "five!", "six"}) pair.client.connection->send(text(frame));
  REQUIRE(stage.run_until([&] { return pair.client.closed && pair.server.closed; }));
  CHECK(pair.server.frames == std::vector<std::string>{"four"});
  CHECK(pair.server.closed == ErrorCode::message_too_large);
}

TEST_CASE("a limit that one frame raises holds for the frame right behind it") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage, 5};
  pair.server.after_frame = [&] { pair.server.connection->set_max_frame_size(1 << 20); };
  const std::vector<std::string> sent{"hello", noise(1 << 20), "more"};
  for (const std::string& frame : sent) pair.client.connection->send(text(frame));
  REQUIRE(stage.run_until([&] { return pair.server.frames.size() == sent.size(); }));
  CHECK((pair.server.frames == sent));
}

TEST_CASE("a limit that one frame lowers holds for the frame right behind it") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  pair.server.after_frame = [&] { pair.server.connection->set_max_frame_size(4); };
  for (const char* frame : {"first", "four", "five!"}) pair.client.connection->send(text(frame));
  REQUIRE(stage.run_until([&] { return pair.client.closed && pair.server.closed; }));
  CHECK(pair.server.frames == std::vector<std::string>{"first", "four"});
  CHECK(pair.server.closed == ErrorCode::message_too_large);
}

TEST_CASE("many connections that echo, pause and hang up at random lose no frame and reorder none") {
  constexpr std::size_t connections = 24, frames = 200;
  Stage stage{true, with_threads_or_not()};
  Random random{GENERATE(1U, 2U)};
  std::list<Pair> pairs;
  std::vector<std::string> sent;
  for (std::size_t i = 0; i < frames; ++i) sent.push_back(std::to_string(i) + noise(i % 50 == 7 ? 300'000 : i));
  for (std::size_t i = 0; i < connections; ++i) {
    End& server = pairs.emplace_back(stage).server;
    server.after_frame = [&, hangs_up = i % 4 == 0] {
      server.connection->send(text(server.frames.back()));
      server.connection->set_reading(random.next() % 8 != 0);
      if (hangs_up && random.next() % 64 == 0) server.connection.reset();
    };
  }
  for (Pair& pair : pairs) {
    for (const std::string& frame : sent) pair.client.connection->send(text(frame));
  }
  REQUIRE(stage.run_until([&] {
    for (Pair& pair : pairs) {
      if (pair.server.connection) pair.server.connection->set_reading(true);
    }
    return std::ranges::all_of(pairs,
                               [](Pair& pair) { return pair.client.closed || pair.client.frames.size() == frames; });
  }));
  for (const Pair& pair : pairs) {
    CHECK(std::ranges::equal(pair.client.frames, std::span{sent}.first(pair.client.frames.size())));
    CHECK((pair.client.frames.size() == frames || !pair.server.connection));
  }
}

TEST_CASE("a handler may answer and destroy its connection") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  pair.server.after_frame = [&] {
    pair.server.connection->send(text("goodbye"));
    pair.server.connection.reset();
  };
  for (const char* frame : {"a", "b"}) pair.client.connection->send(text(frame));
  REQUIRE(stage.run_until([&] { return pair.client.closed.has_value(); }));
  CHECK(pair.server.frames.size() == 1);
  CHECK(pair.client.frames == std::vector<std::string>{"goodbye"});
}

TEST_CASE("a port has one listener, refuses once it is gone, and can be taken again at once") {
  Stage stage{real_or_simulated(), with_threads_or_not()};
  Pair pair{stage};
  Network& network = stage.runtime().network;
  const Address address = pair.listener->address();
  CHECK(code_of(network.listen(address, [](auto) {})) == ErrorCode::in_use);
  pair.listener.reset();
  pair.server.connection.reset();
  CHECK(connect_outcome(stage, address) == ErrorCode::connection_refused);
  CHECK(network.listen(address, [](auto) {}));
}

TEST_CASE("sending a file to a peer that has gone closes the connection, not the process") {
  Stage stage{true, with_threads_or_not()};
  Pair pair{stage};
  const auto file = file_with(stage, noise(8 << 20));
  pair.server.connection->set_reading(false);
  pair.client.connection.reset();
  pair.server.connection->send(Payload{FileRegion{.file = file, .length = 8 << 20}});
  REQUIRE(stage.run_until([&] { return pair.server.closed.has_value(); }));
  CHECK(pair.server.closed == ErrorCode::network_exception);
}

TEST_CASE("a host that needs the resolver is looked up off the loop") {
  Stage stage{true};
  Pair pair{stage.runtime(), stage.runtime(), "127.0.0.1", "127.1"};  // A short form that only getaddrinfo reads.
  REQUIRE(stage.run_until([&] { return pair.connected(); }));
  CHECK(pair.client.connection->remote_address() == pair.listener->address());
}

TEST_CASE("localhost is also tried over IPv6") {
  Stage stage{true};
  if (!stage.runtime().network.listen({"::1", 0}, [](auto) {})) {
    WARN("skipped: this machine has no IPv6");
    return;
  }
  Pair pair{stage.runtime(), stage.runtime(), "::1", "localhost"};
  REQUIRE(stage.run_until([&] { return pair.connected(); }));
  CHECK(pair.server.connection->local_address().host == "::1");
}

TEST_CASE("a connection that finds no descriptor is accepted when there is one again") {
  Stage stage{true};
  stage.runtime().logger.set_level(LogLevel::error);
  Pair pair{stage.runtime(), stage.runtime(), "127.0.0.1", "127.0.0.1"};
  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const int first_free = posix::Descriptor{::dup(0)}.get();
  const rlimit room_for_one{.rlim_cur = static_cast<rlim_t>(first_free) + 1, .rlim_max = usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &room_for_one);
  const bool dialled = stage.run_until([&] { return pair.client.connection != nullptr; });
  ::setrlimit(RLIMIT_NOFILE, &usual);
  REQUIRE(dialled);
  CHECK_FALSE(pair.server.connection);
  CHECK(stage.run_until([&] { return pair.connected(); }));
}

TEST_CASE("in the simulator, each fault looks to a peer as it does on a real network") {
  sim::World world;
  sim::Host &near = world.host("near"), &far = world.host("far");
  Pair pair{near.runtime(), far.runtime(), "far", "far"};
  REQUIRE(world.run_until([&] { return pair.connected(); }));

  SECTION("a crash closes the connection, and unsent frames die with the process") {
    pair.server.connection->send(text("never"));
    far.crash();
    pair.server.connection.reset();
    REQUIRE(world.run_until([&] { return pair.client.closed.has_value(); }, 1ms));
    CHECK(pair.client.frames.empty());
  }
  SECTION("a power cut is silence, until the machine is back and resets the connection") {
    far.cut_power();
    pair.client.connection->send(text("anyone?"));
    CHECK_FALSE(world.run_until([&] { return pair.client.closed.has_value(); }));
    far.runtime();
    CHECK(world.run_until([&] { return pair.client.closed.has_value(); }, 2ms));
  }
  SECTION("a cut link stalls frames until it heals") {
    world.cut_link(near, far);
    pair.client.connection->send(text("late"));
    CHECK_FALSE(world.run_until([&] { return !pair.server.frames.empty(); }));
    world.heal_link(near, far);
    CHECK(world.run_until([&] { return !pair.server.frames.empty(); }, 1ms));
  }
  SECTION("a paused process hears nothing and its alarms ring late") {
    Timer timer{far.runtime().clock};
    timer.after(1s, [] {});
    far.pause();
    pair.client.connection->send(text("late"));
    CHECK_FALSE(world.run_until([&] { return !pair.server.frames.empty() || !timer.pending(); }));
    far.resume();
    CHECK(world.run_until([&] { return !pair.server.frames.empty() && !timer.pending(); }, 1ms));
  }
}

}  // namespace klog
