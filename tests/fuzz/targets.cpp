#include "fuzz/targets.h"

#include <sys/socket.h>

#include <thread>

#include "base/cron.h"
#include "connectors/postgres/change_stream.h"
#include "files/content.h"
#include "files/formats/signature.h"
#include "files/formats/table.h"
#include "ingest/files/converter.h"
#include "ingest/kafka/avro.h"
#include "ingest/kafka/documents.h"
#include "ingest/postgres/column_types.h"
#include "project/contracts.h"
#include "scripting/syntax.h"
#include "server/postgres/conversation.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/print.h"
#include "sql/script.h"

namespace ingot::testing {
namespace {

constexpr std::array kDialects{sql::Dialect::Snowflake, sql::Dialect::Singdata,
                               sql::Dialect::DuckDB, sql::Dialect::Postgres};

void unless_refused(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Internal) throw;
  }
}

void fuzz_statement(const std::string& text) {
  for (const auto dialect : kDialects) {
    sql::Script script;
    script.append(text);
    script.close();
    while (const auto statement = script.next(dialect))
      unless_refused([&] { sql::parse_statement({statement->text, 0}, dialect); });
  }
}

void fuzz_block(const std::string& text) {
  for (const auto dialect : kDialects)
    unless_refused([&] { scripting::parse({text, 0}, dialect); });
}

// The input is three lines: a letter that chooses the call, the value #1 and the format #2.
void fuzz_value(const std::string& input) {
  static const std::vector<std::pair<sql::Dialect, const char*>> calls{
      {sql::Dialect::Snowflake, "TO_TIMESTAMP(#1, #2)"},
      {sql::Dialect::Snowflake, "TO_CHAR(TO_TIMESTAMP(#1), #2)"},
      {sql::Dialect::Snowflake, "TO_NUMBER(#1, #2)"},
      {sql::Dialect::Snowflake, "TO_CHAR(TO_DOUBLE(#1), #2)"},
      {sql::Dialect::Snowflake, "GET_PATH(PARSE_JSON(#1), #2)"},
      {sql::Dialect::Singdata, "date_format(to_timestamp(#1, #2), #2)"},
      {sql::Dialect::Postgres, "to_timestamp(#1, #2)"},
      {sql::Dialect::Postgres, "to_char(#1::timestamp, #2)"},
      {sql::Dialect::Postgres, "to_char(#1::interval, #2)"},
      {sql::Dialect::Postgres, "to_number(#1, #2)"},
      {sql::Dialect::Postgres, "to_char(#1::numeric, #2)"},
      {sql::Dialect::Postgres, "#1::text[], #2::bytea"},
      {sql::Dialect::Postgres, "#1 SIMILAR TO #2"},
      {sql::Dialect::Postgres, "#1::jsonb"}};
  static auto& instance = *new session::Instance({.threads = 1, .memory_limit = "200MB"});
  const Strings lines = split(input, '\n');
  if (lines.size() < 3 || lines[0].empty()) return;
  const auto& call = calls[static_cast<unsigned char>(lines[0][0] - 'a') % calls.size()];
  const auto quoted = [&](const std::string& text) {
    const std::string plain = replace_all(text, "#", "");
    return sql::to_sql(
        sql::string(is_warehouse(call.first) ? replace_all(plain, "\\", "\\\\") : plain));
  };
  session::Session session(instance, {call.first});
  unless_refused([&] {
    auto rows =
        session.execute("SELECT " + replace_all(replace_all(call.second, "#1", quoted(lines[1])),
                                                "#2", quoted(lines[2])));
    if (rows) rows->values.all_rows();
  });
}

void fuzz_query(const std::string& text) {
  for (const auto dialect : kDialects)
    unless_refused([&] { sql::print(sql::parse_query({text, 0}, dialect)); });
}

void fuzz_contract(const std::string& text) {
  unless_refused([&] { project::contract_in({"contract.yaml", text}, {}); });
}

void fuzz_file(const std::string& content) {
  unless_refused([&] {
    const files::BytesPtr bytes = files::unpacked(std::make_shared<const files::Bytes>(content));
    const files::Format format{.type =
                                   files::type_of(bytes->view(), "file", files::FileType::Auto)};
    if (format.type == files::FileType::Parquet ||
        ingest::Converter::readable_type(format.type) != format.type)
      return;
    const files::Table table = files::open_table(bytes, format, {}, files::kAllRows);
    for (files::Record record; table.records->next(record);) table.fault_in(record);
  });
}

// The first line is the schema, and the rest the message.
void fuzz_avro(const std::string& input) {
  const size_t end = std::min(input.find('\n'), input.size());
  unless_refused([&] {
    const ingest::AvroSchema schema(input.substr(0, end));
    schema.fields();
    schema.fields("after");
    schema.to_json(std::string_view(input).substr(std::min(end + 1, input.size())));
  });
}

void fuzz_message(const std::string& bytes) {
  const connectors::Settings no_registry;
  ingest::DocumentReader reader(no_registry);
  ingest::DocumentReader::Texts texts;
  unless_refused([&] { reader.value(bytes, files::FileType::Json, texts); });
  unless_refused([&] { reader.debezium_event(bytes, files::FileType::Json, texts); });
  unless_refused([&] { reader.key(bytes, files::FileType::Json); });
}

// The input is read as a message of PostgreSQL's log, and as a value of each type that is respelt.
void fuzz_replication(const std::string& bytes) {
  unless_refused([&] { connectors::postgres::decode(bytes); });
  for (const auto& name :
       split("numeric money bytea timestamp timestamptz date interval json text", ' ')) {
    for (const bool is_array : {false, true}) {
      std::string_view text = bytes;
      std::string buffer;
      unless_refused([&] {
        ingest::ColumnType({name, name == "money" ? 2 : -1, is_array}, 0).respell(text, buffer);
      });
    }
  }
}

void fuzz_cron(const std::string& text) {
  const Strings fields = split(text, ' ');
  if (fields.size() == 5)
    unless_refused(
        [&] { Cron(fields).next(Time(), [](Time /*at*/) { return Duration::zero(); }); });
}

// A login that only reads, on one end of a pair of sockets, says what follows its start-up.
void fuzz_wire(const std::string& messages) {
  static auto& instance = *new session::Instance({.threads = 1, .memory_limit = "200MB"});
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  server::Socket client(ends[0]);
  server::Socket socket(ends[1]);
  client.write(messages, server::limit::kTransfer);
  shutdown(ends[0], SHUT_WR);
  server::postgres::Wire wire(socket);
  static const server::Settings settings{
      .logins = {{server::kOwner}, {"reader", "", Strings{"public"}}}};
  static server::Logins logins(instance, settings);
  static const auto reader = logins.admit(logins.find("reader"), nullptr, {});
  server::postgres::Statements statements(instance, reader.value_or(session::SessionOptions()),
                                          wire);
  const std::jthread timed_out([&](const std::stop_token& stop) {
    for (int waited = 0; !stop.stop_requested(); ++waited) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      if (waited < 200) continue;
      statements.session().activity().cancel();
      client.shut();
    }
  });
  try {
    server::postgres::Conversation(wire, statements).run();
  } catch (const server::Disconnected&) {
    return;
  }
}

}  // namespace

const std::map<std::string, std::function<void(const std::string&)>>& fuzz_targets() {
  static const std::map<std::string, std::function<void(const std::string&)>> targets{
      {"statement", fuzz_statement}, {"block", fuzz_block},       {"value", fuzz_value},
      {"query", fuzz_query},         {"contract", fuzz_contract}, {"file", fuzz_file},
      {"avro", fuzz_avro},           {"message", fuzz_message},   {"replication", fuzz_replication},
      {"cron", fuzz_cron},           {"wire", fuzz_wire}};
  return targets;
}

}  // namespace ingot::testing
