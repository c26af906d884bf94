#include "access/passwords.h"
#include "server/postgres/conversation.h"

namespace ingot::server::postgres {
namespace {

constexpr int64_t kCancelRequest = 80'877'102;
constexpr int64_t kTlsRequest = 80'877'103;
constexpr int64_t kGssRequest = 80'877'104;
constexpr size_t kStartupBytes = 10'000;

enum Authentication : int8_t { kDone = 0, kSasl = 10, kSaslContinue = 11, kSaslFinal = 12 };

Reader first_message(Socket& socket) {
  const int64_t length = Reader(socket.read(4, limit::kLogin)).integer(4);
  if (length < 8 || static_cast<size_t>(length) > kStartupBytes) throw Disconnected();
  return Reader(socket.read(static_cast<size_t>(length - 4), limit::kLogin));
}

// A client that asks for a later minor version, or for extensions, is told that it gets neither.
void negotiate(Wire& wire, int64_t version, const std::map<std::string, std::string>& parameters) {
  Strings extensions;
  for (const auto& [name, value] : parameters) {
    if (name.starts_with("_pq_.")) extensions.push_back(terminated(name));
  }
  if ((version & 0xFFFF) != 0 || !extensions.empty())
    wire.send('v', encoded(3 << 16, 4) + encoded(std::ssize(extensions), 4) + join(extensions, ""));
}

session::SessionOptions authenticate(Wire& wire, Logins& logins, const std::string& user,
                                     const Logins::Client& client) {
  const Logins::Candidate candidate = logins.find(user);
  const bool is_known_to_fail = !candidate.user && !logins.find(kOwner).needs_password;
  if (is_known_to_fail || !candidate.needs_password) {
    if (auto options = logins.admit(candidate, nullptr, client)) return *options;
    wire.hang_up("28000", "there is no login \"" + user + "\"; the owner's is " + kOwner);
  }
  const auto ask = [&](Authentication step, const std::string& data) {
    wire.send('R', encoded(step, 4) + data);
    wire.flush();
    return wire.receive(limit::kLogin, kStartupBytes).body;
  };
  Scram scram;
  Reader first = ask(kSasl, terminated("SCRAM-SHA-256") + '\0');
  first.text();
  first.integer(4);
  const std::string final =
      ask(kSaslContinue, scram.challenge(first.rest(), candidate.salt)).rest();
  const auto proven = std::ranges::find_if(
      candidate.verifiers,
      [&](const catalog::Verifier& verifier) { return !scram.conclude(final, verifier).empty(); });
  const auto options =
      logins.admit(candidate, proven == candidate.verifiers.end() ? nullptr : &*proven, client);
  if (!options) wire.hang_up("28P01", "password authentication failed for user \"" + user + "\"");
  wire.send('R', encoded(kSaslFinal, 4) + scram.conclude(final, *proven));
  return *options;
}

}  // namespace

void serve(Clients::Client& client, Clients& all, session::Instance& instance, Logins& logins,
           const Identity* identity) {
  Socket& socket = *client.socket;
  Wire wire(socket);
  Reader startup = first_message(socket);
  int64_t version = startup.integer(4);
  for (int asked = 0; asked < 2 && (version == kTlsRequest || version == kGssRequest); ++asked) {
    const bool secures = version == kTlsRequest && identity && !socket.has_tls();
    socket.write(secures ? "S" : "N", limit::kLogin);
    if (secures) socket.start_tls(identity->context(), limit::kLogin);
    startup = first_message(socket);
    version = startup.integer(4);
  }
  if (version == kCancelRequest) return all.cancel(startup.rest());
  if (version >> 16 != 3) wire.hang_up("0A000", "the server speaks version 3 of the protocol");
  if (client.is_surplus)
    wire.hang_up("53300",
                 "the server has its " + counted(limit::kConnections, "connection") + " already");

  std::map<std::string, std::string> parameters;
  for (std::string name = startup.text(); !name.empty(); name = startup.text())
    parameters[name] = startup.text();
  negotiate(wire, version, parameters);
  const session::SessionOptions options =
      authenticate(wire, logins, parameters["user"], {socket.peer(), "POSTGRES"});
  wire.send('R', encoded(kDone, 4));
  Statements statements(instance, options, wire);
  try {
    statements.start(parameters);
  } catch (const Error& error) {
    wire.hang_up(sqlstate_of(error), error.message());
  }
  const std::string key = encoded(statements.session().state().id, 4) + access::random_bytes(4);
  const auto attachment = client.attach(statements.session().activity(), key);
  wire.send('K', key);
  Conversation(wire, statements).run();
}

}  // namespace ingot::server::postgres
