#pragma once

#include "server/clients.h"
#include "server/logins.h"
#include "server/postgres/statements.h"

namespace ingot::server::postgres {

/// Serves one client, from the start-up message until it disconnects. `identity` is null if TLS is
/// not offered.
void serve(Clients::Client& client, Clients& all, session::Instance& instance, Logins& logins,
           const Identity* identity);

/// The simple and extended query protocols, for a client that has logged in.
class Conversation {
 public:
  Conversation(Wire& wire, Statements& statements) : wire_(wire), statements_(statements) {}

  void run();

 private:
  /// The result columns that the client has been told `text` has.
  struct Description {
    std::string text;
    std::optional<Fields> fields;
  };

  struct Prepared {
    std::string text;
    /// Each parameter's OID; 0 where the client gave none.
    std::vector<int> types;
    /// `types` with the inferred OIDs in place of its zeros; unset until they are needed.
    std::optional<std::vector<int>> inferred;
    /// The latest description of the statement or of one of its portals. Drivers keep it for later
    /// runs.
    std::optional<Description> description;
  };

  struct Portal {
    std::string text;
    std::vector<Encoding> encodings;
    /// Null for a simple query.
    std::shared_ptr<Prepared> statement;
    std::optional<Description> description;
    std::optional<Answer> answer;
  };

  void await_message();
  const Message& next_message();
  void handle(Message& message);
  void simple_query(const std::string& text);
  void parse(Reader& body);
  void bind(Reader& body);
  const std::vector<int>& inferred_types(Prepared& statement);
  void describe(Reader& body);
  void describe_portal(const std::string& name);
  void describe_statement(Prepared& statement);
  void execute(Reader& body);
  void start(Portal& portal);
  void sync();
  void close(Reader& body);
  Portal& portal_named(const std::string& name);
  const std::shared_ptr<Prepared>& prepared_named(const std::string& name) const;
  Answer& answer_of(Portal& portal);
  void revalidate(Portal& portal);
  void send_description(const std::optional<Fields>& fields,
                        const std::vector<Encoding>& encodings);
  /// Sends up to `most` rows; zero for all.
  void send_rows(Portal& portal, int64_t most);
  void report(const Error& error);
  void ready();

  Wire& wire_;
  Statements& statements_;
  std::map<std::string, std::shared_ptr<Prepared>> prepared_;
  std::map<std::string, Portal> portals_;
  /// The client's own text, into which the positions of errors point. Empty if it has been
  /// rewritten.
  std::string shown_text_;
  size_t shown_start_ = 0;
  bool awaits_sync_ = false;
};

}  // namespace ingot::server::postgres
