#include "server/postgres/conversation.h"

#include "base/ranges.h"
#include "server/postgres/parameters.h"
#include "sql/print.h"
#include "sql/script.h"

namespace ingot::server::postgres {
namespace {

std::vector<Encoding> encodings_in(Reader& body) {
  std::vector<Encoding> encodings(body.count());
  for (auto& encoding : encodings)
    encoding = body.integer(2) == 1 ? Encoding::Binary : Encoding::Text;
  return encodings;
}

// No format codes mean text, and a single one applies to all columns.
Encoding encoding_at(const std::vector<Encoding>& encodings, size_t index) {
  return encodings.empty() ? Encoding::Text : encodings[std::min(index, encodings.size() - 1)];
}

/// Drivers prepare a statement again when they get this error, which they recognise by its routine
/// field.
class ChangedResult final : public Error {
 public:
  static constexpr const char* kRoutine = "RevalidateCachedQuery";

  ChangedResult()
      : Error(ErrorKind::Unsupported, "cached plan must not change result type",
              "The statement's columns have changed since it was described. Prepare it again.") {}
};

bool same_on_wire(const std::optional<Fields>& left, const std::optional<Fields>& right) {
  const auto on_wire = [](const Field& field) {
    return std::tuple(field.name, query::pg_type_of(field.type).oid,
                      query::pg_modifier_of(field.type));
  };
  return left && right ? mapped(*left, on_wire) == mapped(*right, on_wire) : !left && !right;
}

sql::Script script_of(const std::string& text) {
  sql::Script script;
  script.append(text);
  script.close();
  return script;
}

bool has_several_statements(const std::string& text, sql::Dialect dialect) {
  if (!contains(text, ';')) return false;
  sql::Script script = script_of(text);
  return script.next(dialect) && script.next(dialect);
}

// Other text means the same as a quoted constant, so its statement need not be bound an extra time.
bool needs_its_type(const duck::Cell& value, Encoding encoding) {
  return value &&
         (encoding == Encoding::Binary || value->starts_with('{') || value->starts_with("\\x"));
}

}  // namespace

void Conversation::run() {
  ready();
  while (true) {
    await_message();
    Message message = wire_.receive();
    if (message.type == 'X') return;
    if (awaits_sync_ && message.type != 'S') continue;
    try {
      handle(message);
    } catch (const Error& error) {
      report(error);
      awaits_sync_ = message.type != 'Q' && message.type != 'F';
    }
    if (message.type == 'Q' || message.type == 'S' || message.type == 'F') ready();
  }
}

void Conversation::await_message() {
  constexpr Duration kPollInterval = std::chrono::milliseconds(500);
  storage::Transaction* transaction = statements_.session().transaction();
  const auto start = std::chrono::steady_clock::now();
  while (!wire_.has_peeked() && !wire_.socket().is_readable(kPollInterval)) {
    const auto idle = std::chrono::steady_clock::now() - start;
    const bool is_blocking_others =
        transaction && idle >= limit::kIdleWhileBlocking && transaction->is_blocking_others();
    if (is_blocking_others)
      wire_.hang_up(
          "25P03",
          "this transaction was idle while another writer waited for it, and has been rolled back");
    if (idle >= (transaction || !portals_.empty() ? limit::kIdleInTransaction : limit::kIdle))
      wire_.hang_up(transaction ? "25P03" : "57P05", "this connection was idle for too long");
  }
}

// No answer is due before a Flush or a Sync, so waiting for the next message stalls no client.
const Message& Conversation::next_message() {
  await_message();
  return wire_.peek();
}

void Conversation::handle(Message& message) {
  shown_text_.clear();
  switch (message.type) {
    case 'Q': return simple_query(message.body.text());
    case 'P': return parse(message.body);
    case 'B': return bind(message.body);
    case 'D': return describe(message.body);
    case 'C': return close(message.body);
    case 'E': return execute(message.body);
    case 'S': return sync();
    case 'F': throw unsupported("functions cannot be called by number", "Call it in a SELECT.");
    case 'H': return wire_.flush();
    // What is left of a COPY that has failed is dropped.
    case 'd':
    case 'c':
    case 'f': return;
    default: wire_.hang_up("08P01", "this message is not part of the protocol");
  }
}

void Conversation::report(const Error& error) {
  portals_.clear();
  statements_.fail();
  size_t position = 0;
  if (!shown_text_.empty() && error.offset() != kNoOffset) {
    const std::string before =
        shown_text_.substr(0, shown_start_ + static_cast<size_t>(error.offset()));
    position = 1 + static_cast<size_t>(std::ranges::count_if(
                       before, [](unsigned char byte) { return (byte & 0xC0) != 0x80; }));
  }
  const Error shown = statements_.session().activity().explained(error);
  // A driver reports all that it sent together as failed, so the error must say what stays.
  const std::string outcome =
      statements_.take_has_committed()
          ? "; earlier statements that were sent with this one are committed"
          : "";
  wire_.send_report("ERROR", sqlstate_of(shown), shown.message() + outcome, shown.hint(), position,
                    dynamic_cast<const ChangedResult*>(&error) ? ChangedResult::kRoutine : "");
  wire_.flush();
}

void Conversation::ready() {
  awaits_sync_ = false;
  statements_.take_has_committed();
  if (statements_.status() != 'T') portals_.clear();
  statements_.settings().report();
  wire_.send('Z', {statements_.status()});
  wire_.flush();
}

void Conversation::simple_query(const std::string& text) {
  sync();
  sql::Script script = script_of(text);
  const bool is_batch = has_several_statements(text, statements_.dialect());
  size_t searched = 0;
  while (const auto statement = script.next(statements_.dialect())) {
    if (is_batch && statements_.status() == 'I') statements_.begin_batch();
    Portal& portal = portals_[""] = {std::string(trim(statement->text))};
    std::tie(shown_text_, shown_start_) =
        std::pair(text, std::min(text.find(portal.text, searched), text.size()));
    searched = shown_start_ + portal.text.size();
    if (const Answer& answer = answer_of(portal); answer.fields)
      send_description(answer.fields, {});
    send_rows(portal, 0);
    portals_.erase("");
  }
  sync();
  if (searched == 0) wire_.send('I');
}

void Conversation::parse(Reader& body) {
  const std::string name = body.text();
  Prepared statement{body.text()};
  if (has_several_statements(statement.text, statements_.dialect()))
    throw syntax_error("a prepared statement can hold only one statement", kNoOffset);
  statement.types.resize(body.count());
  for (int& type : statement.types) {
    constexpr int kUnknown = 705;
    type = static_cast<int>(body.integer(4));
    if (type == kUnknown) type = 0;
  }
  statement.types.resize(
      std::max(statement.types.size(), count_parameters(statement.text, statements_.dialect())));
  if (prepared_.size() >= limit::kNamedStatements && !prepared_.contains(name))
    throw unsupported("a connection may keep " +
                      counted(limit::kNamedStatements, "prepared statement"));
  prepared_[name] = std::make_shared<Prepared>(std::move(statement));
  wire_.send('1');
}

void Conversation::bind(Reader& body) {
  const std::string name = body.text();
  const std::shared_ptr<Prepared> prepared = prepared_named(body.text());
  Prepared& statement = *prepared;
  const std::vector<Encoding> encodings = encodings_in(body);
  Strings constants(body.count());
  if (constants.size() != statement.types.size())
    throw invalid(fmt::format("the statement has {}, and {} are given",
                              counted(std::ssize(statement.types), "parameter"), constants.size()));
  Strings warnings;
  for (size_t i = 0; i < constants.size(); ++i) {
    const duck::Cell value = body.sized();
    const Encoding encoding = encoding_at(encodings, i);
    const bool is_inferred =
        statement.types[i] == 0 && (statement.inferred || needs_its_type(value, encoding));
    constants[i] =
        as_constant(value, is_inferred ? inferred_types(statement)[i] : statement.types[i],
                    encoding, statements_.dialect(), warnings);
  }
  for (const auto& warning : warnings) wire_.send_report("WARNING", "01000", warning);
  if (portals_.size() >= limit::kNamedStatements)
    throw unsupported("a transaction may keep " + counted(limit::kNamedStatements, "portal"));
  portals_.erase(name);
  portals_[name] = {with_parameters(statement.text, constants, statements_.dialect()),
                    encodings_in(body), prepared};
  wire_.send('2');
}

const std::vector<int>& Conversation::inferred_types(Prepared& statement) {
  if (!statement.inferred)
    statement.inferred = statements_.inferred_types(statement.text, statement.types);
  return *statement.inferred;
}

void Conversation::describe(Reader& body) {
  const bool is_portal = body.bytes(1) == "P";
  is_portal ? describe_portal(body.text()) : describe_statement(*prepared_named(body.text()));
}

// The columns of a statement such as REFRESH are known only once it has run, so a portal whose
// Execute comes next is run here. A COPY is not, as its messages must follow the description.
void Conversation::describe_portal(const std::string& name) {
  Portal& portal = portal_named(name);
  const Message& next = next_message();
  const bool runs_next = next.type == 'E' && Reader(next.body).text() == name &&
                         !Copy::parse(portal.text, statements_.dialect());
  std::optional<Reader> execution;
  if (runs_next) execution = wire_.receive().body;
  if (runs_next && !portal.answer) start(portal);
  portal.description = {portal.text,
                        portal.answer ? portal.answer->fields : statements_.describe(portal.text)};
  if (portal.statement) portal.statement->description = portal.description;
  send_description(portal.description->fields, portal.encodings);
  if (execution) execute(*execution);
}

void Conversation::describe_statement(Prepared& statement) {
  std::vector<int> oids = inferred_types(statement);
  std::string types = encoded(std::ssize(oids), 2);
  // A parameter of which nothing is known is text, and stands in as a bare NULL.
  for (int& oid : oids) {
    types += encoded(oid == 0 ? static_cast<int>(query::PgOid::Text) : oid, 4);
    if (oid == 0) oid = -1;
  }
  const std::string text =
      with_parameters(statement.text, stand_ins_for(oids), statements_.dialect());
  const std::optional<Fields> fields = statements_.describe(text);
  statement.description = {text, fields};
  wire_.send('t', types);
  send_description(fields, {});
}

void Conversation::execute(Reader& body) {
  Portal& portal = portal_named(body.text());
  if (!portal.answer) {
    if (!portal.description && portal.statement) portal.description = portal.statement->description;
    start(portal);
    revalidate(portal);
  }
  send_rows(portal, body.integer(4));
}

void Conversation::start(Portal& portal) {
  const bool may_write =
      sql::Cursor({portal.text}, statements_.dialect())
          .sees(
              "INSERT|UPDATE|DELETE|MERGE|TRUNCATE|WITH|CREATE|ALTER|DROP|UNDROP|COMMENT|RESTORE");
  if (may_write && statements_.status() == 'I' && next_message().type != 'S')
    statements_.begin_batch();
  answer_of(portal);
}

// Throws if the statement's columns have changed since it was described. Types that differ only
// because of the parameters' values do not count, and the values are then sent in the described
// types.
void Conversation::revalidate(Portal& portal) {
  if (!portal.description || !portal.description->fields) return;
  const auto& [text, promised] = *portal.description;
  if (same_on_wire(promised, answer_of(portal).fields) || answer_of(portal).has_written) return;
  portal.answer.reset();
  if (!same_on_wire(promised, statements_.describe(text))) throw ChangedResult();
}

void Conversation::sync() {
  if (!statements_.is_in_batch()) return;
  portals_.clear();
  statements_.end_batch();
}

void Conversation::close(Reader& body) {
  const bool is_portal = body.bytes(1) == "P";
  const std::string name = body.text();
  is_portal ? portals_.erase(name) : prepared_.erase(name);
  if (is_portal) statements_.cursors().close(name);
  wire_.send('3');
}

Conversation::Portal& Conversation::portal_named(const std::string& name) {
  // A cursor is a portal too.
  if (statements_.cursors().contains(name))
    portals_[name] = {"FETCH ALL FROM " + sql::quote_name(name)};
  if (!portals_.contains(name))
    throw invalid(fmt::format("there is no portal \"{}\"", name)).with(Condition::UndefinedPortal);
  return portals_.at(name);
}

const std::shared_ptr<Conversation::Prepared>& Conversation::prepared_named(
    const std::string& name) const {
  if (!prepared_.contains(name))
    throw invalid(fmt::format("there is no prepared statement \"{}\"", name))
        .with(Condition::UndefinedStatement);
  return prepared_.at(name);
}

Answer& Conversation::answer_of(Portal& portal) {
  if (portal.answer) return *portal.answer;
  sql::Cursor in({portal.text}, statements_.dialect());
  // The end of a transaction ends its portals, whose rows need then not be computed.
  if (ends_transaction(in))
    std::erase_if(portals_, [&](const auto& other) { return &other.second != &portal; });
  if (statements_.status() != 'E' && (in.accept("DEALLOCATE PREPARE") || in.accept("DEALLOCATE") ||
                                      (in.sees("DISCARD ALL") && in.accept("DISCARD"))))
    in.sees("ALL") ? prepared_.clear() : static_cast<void>(prepared_.erase(in.peek().text));
  return portal.answer.emplace(statements_.run(portal.text));
}

void Conversation::send_description(const std::optional<Fields>& fields,
                                    const std::vector<Encoding>& encodings) {
  if (!fields) return wire_.send('n');
  std::string body = encoded(std::ssize(*fields), 2);
  for (size_t i = 0; i < fields->size(); ++i) {
    const auto& [name, type] = (*fields)[i];
    const query::PgType& described = query::pg_type_of(type);
    body += terminated(name) + encoded(0, 6) + encoded(static_cast<int>(described.oid), 4) +
            encoded(described.length, 2) + encoded(query::pg_modifier_of(type), 4) +
            encoded(static_cast<int>(encoding_at(encodings, i)), 2);
  }
  wire_.send('T', body);
}

void Conversation::send_rows(Portal& portal, int64_t most) {
  Answer& answer = answer_of(portal);
  if (answer.tag.empty()) return wire_.send('I');
  const auto types = oids_of(answer.fields.value_or(Fields()));
  const std::optional<Fields>& described =
      portal.description ? portal.description->fields : answer.fields;
  // The statement has had its effect, so an error now would wrongly say that it failed.
  if (answer.fields &&
      (!described || (answer.has_written && described->size() != answer.fields->size()))) {
    wire_.send_report(
        "NOTICE", "00000",
        "the statement is done, and its rows are left out because it was described before it ran",
        "Send it as a simple query to see them.");
    return wire_.send('C', terminated("SELECT 0"));
  }
  const auto promised = oids_of(described.value_or(Fields()));
  if (promised.size() != types.size()) throw ChangedResult();
  int64_t sent = 0;
  for (; most <= 0 || sent < most; ++sent) {
    const std::optional<duck::Row> row = answer.next_row();
    if (!row)
      return wire_.send('C', terminated(is_one_of(answer.tag, "SELECT FETCH")
                                            ? fmt::format("{} {}", answer.tag, sent)
                                            : answer.tag));
    std::string body = encoded(std::ssize(types), 2);
    for (size_t i = 0; i < types.size(); ++i) {
      const duck::Cell& cell = (*row)[i];
      const std::optional<std::string> value =
          cell ? to_wire_as(*cell, types[i], promised[i], encoding_at(portal.encodings, i)) : "";
      if (!value) throw ChangedResult();
      body += sized(cell ? value : cell);
    }
    wire_.send('D', body);
  }
  wire_.send('s');
}

}  // namespace ingot::server::postgres
