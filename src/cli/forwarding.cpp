#include "cli/forwarding.h"

#include <filesystem>
#include <iostream>
#include <sstream>

#include "cli/messages.h"
#include "server/postgres/wire.h"

namespace ingot::project {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, name, text, folder)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunOverrides, rebuilds, seeded, compares_rows)
}  // namespace ingot::project

namespace ingot::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// Output may wait behind a pager for as long as its reader likes.
constexpr Duration kTimeout = server::limit::kIdle;

void send(server::Socket& socket, const Json& message) {
  std::string bytes;
  Json::to_msgpack(message, bytes);
  socket.write(server::postgres::encoded(std::ssize(bytes), 8) + bytes, kTimeout);
}

Json receive(server::Socket& socket) {
  return Json::from_msgpack(socket.read(
      static_cast<size_t>(server::postgres::Reader(socket.read(8, kTimeout)).integer(8)),
      kTimeout));
}

/// A stream buffer that sends the command's standard output or error back over the socket.
class Relay final : public std::stringbuf {
 public:
  Relay(server::Socket& socket, const char* stream) : socket_(socket), stream_(stream) {}

  // Must not throw, as a stream calls this from a destructor. A lost connection is noticed when the
  // answer is sent.
  int sync() override try {
    const std::string text = str();
    str("");
    if (!text.empty()) send(socket_, {{stream_, text}});
    return 0;
  } catch (const server::Disconnected&) {
    return -1;
  }

 protected:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    constexpr size_t kBufferBytes = 65536;
    if (view().size() > kBufferBytes) sync();
    return std::stringbuf::xsputn(text, size);
  }

 private:
  server::Socket& socket_;
  const char* stream_;
};

Settings settings_in(const Json& greeting) {
  Settings settings{.run = {greeting["format"], greeting["keep_going"], greeting["timing"]}};
  if (!greeting["dialect"].is_null())
    settings.session.dialect = static_cast<sql::Dialect>(greeting["dialect"].get<int>());
  settings.session.variables = greeting["variables"];
  settings.session.database = greeting.value("database", "");
  settings.session.nested_style = greeting["nested_style"];
  settings.session.folder = greeting["folder"];
  return settings;
}

Json answer_to(const Json& request, Runner& runner, session::Instance& instance,
               const Settings& settings, const Console& console) {
  const std::string verb = request["do"];
  if (verb == "feed") {
    const Interpreter::InputState input_state =
        runner.feed(request["text"], request["source"], request["piece"]);
    return {input_state.wants_more, input_state.is_unfinished, input_state.in_transaction};
  }
  if (verb == "names") return runner.names();
  if (verb == "finish") return runner.finish();
  if (verb == "status")
    return reporting_errors(console.err, [&] {
      return show_status(instance, settings, request["strictness"], console);
    });
  if (verb == "run")
    return reporting_errors(console.err, [&] {
      return run_project(instance, settings, request["sources"], request["consents"],
                         request["effect"], console);
    });
  if (verb == "discard") runner.discard();
  return nullptr;
}

}  // namespace

std::string socket_beside(const std::string& warehouse) {
  return fs::weakly_canonical(warehouse).string() + ".sock";
}

std::unique_ptr<Forwarder> Forwarder::to_server(const Settings& settings) {
  auto socket = settings.warehouse.path == ":memory:"
                    ? nullptr
                    : server::connect_locally(socket_beside(settings.warehouse.path));
  if (!socket) return nullptr;
  if (settings.warehouse.threads > 0 || !settings.warehouse.memory_limit.empty() ||
      settings.warehouse.trace)
    std::cerr << format_message(
        "Notice",
        "a server holds the warehouse, so --threads, --memory-limit and --trace have no effect",
        "");
  // As an int, since the catalog defines how JSON takes the enum itself.
  const auto& dialect = settings.session.dialect;
  send(*socket, {{"format", settings.run.format},
                 {"keep_going", settings.run.keep_going},
                 {"timing", settings.run.timing},
                 {"dialect", dialect ? Json(static_cast<int>(*dialect)) : Json()},
                 {"variables", settings.session.variables},
                 {"database", settings.session.database},
                 {"nested_style", settings.session.nested_style},
                 {"folder", fs::current_path().string()}});
  return std::make_unique<Forwarder>(std::move(socket));
}

Json Forwarder::ask(const Json& request) {
  try {
    send(*socket_, request);
    while (true) {
      if (take_interrupt()) send(*socket_, {{"do", "cancel"}});
      if (!socket_->is_readable(std::chrono::milliseconds(100))) continue;
      Json message = receive(*socket_);
      if (message.contains("answer")) return message["answer"];
      (message.contains("out") ? std::cout : std::cerr)
          << message.front().get<std::string>() << std::flush;
      if (!std::cout)
        throw invalid("the result could not be written",
                      "Check that there is room where standard output goes.");
    }
  } catch (const server::Disconnected&) {
    throw invalid("the server that holds the warehouse has closed the connection",
                  "What was not committed is rolled back. Run the command again.");
  }
}

Interpreter::InputState Forwarder::feed(const std::string& text, const std::string& source,
                                        Piece piece) {
  const Json input_state =
      ask({{"do", "feed"}, {"text", text}, {"source", source}, {"piece", piece}});
  return {input_state[0], input_state[1], input_state[2]};
}

void Forwarder::discard() { ask({{"do", "discard"}}); }
Strings Forwarder::names() { return ask({{"do", "names"}}); }
bool Forwarder::finish() { return ask({{"do", "finish"}}); }
int Forwarder::status(Strictness strictness) {
  return ask({{"do", "status"}, {"strictness", strictness}});
}

int Forwarder::run(std::vector<project::Source> sources, const project::RunOverrides& overrides,
                   Effect effect) {
  for (auto& source : sources) {
    source.folder = fs::absolute(source.folder.empty() ? "." : source.folder);
    if (source.is_yaml()) source.name = fs::absolute(source.name);
  }
  return ask({{"do", "run"}, {"sources", sources}, {"consents", overrides}, {"effect", effect}});
}

// While a request runs, the socket can only bring a cancellation or a disconnection, so any input
// interrupts it.
void serve_commands(server::Socket& socket, session::Instance& instance) {
  const Settings settings = settings_in(receive(socket));
  Relay out_relay(socket, "out");
  Relay err_relay(socket, "err");
  std::ostream out(&out_relay);
  std::ostream err(&err_relay);
  err << std::unitbuf;
  const Console console{out, err, [&] { return socket.is_readable({}); }};
  Runner runner(instance, settings.session, settings.run, console);
  while (true) {
    const Json request = receive(socket);
    if (request["do"] == "cancel") continue;
    const Json answer = answer_to(request, runner, instance, settings, console);
    out.flush();
    send(socket, {{"answer", answer}});
  }
}

}  // namespace ingot::cli
