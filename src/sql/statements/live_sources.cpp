#include <fmt/format.h>

#include "base/ranges.h"
#include "sql/statements/parser.h"

// Connections, the pipes that read from them, and SUBSCRIBE.

namespace ingot::sql {
namespace {

/// The setting of a connection for each of Kafka's own.
constexpr std::pair<std::string_view, const char*> kKafkaSettings[] = {
    {"security.protocol", "SECURITY_PROTOCOL"},
    {"sasl.mechanism", "SASL_MECHANISM"},
    {"sasl.username", "USER"},
    {"sasl.password", "PASSWORD"},
    {"ssl.ca.location", "SSL_CA_FILE"},
    {"ssl.certificate.location", "SSL_CERTIFICATE_FILE"},
    {"ssl.key.location", "SSL_KEY_FILE"},
    {"ssl.key.password", "SSL_KEY_PASSWORD"}};

// A value such as env:NAME names a variable, which keeps a secret out of the statement.
bool add_kafka_setting(LiveSource& source, std::string key, const std::string& value,
                       Offset offset) {
  if (key.starts_with("kafka.")) key.erase(0, std::string_view("kafka.").size());
  if (key == "auto.offset.reset") {
    source.options.push_back({"START", {value}, offset});
    return true;
  }
  if (key == "sasl.jaas.config")
    throw invalid("sasl.jaas.config holds a password, which would be stored",
                  "Write 'kafka.sasl.username', 'name', 'kafka.sasl.password', 'env:VARIABLE'.");
  for (const auto& [own, setting] : kKafkaSettings) {
    if (own != key) continue;
    if (key.ends_with("password") && !value.starts_with("env:"))
      throw invalid("a password is not taken from SQL, where it would be stored",
                    fmt::format("Write 'kafka.{}', 'env:VARIABLE'.", key));
    source.settings.push_back(
        value.starts_with("env:")
            ? FileOption{std::string(setting) + "_ENV", {value.substr(4)}, offset}
            : FileOption{setting, {value}, offset});
    return true;
  }
  const auto is_secret = [](const std::string& word) {
    return is_one_of(word, "password secret pem token config info");
  };
  if (is_secret(split(key, '.').back()) || key.ends_with(".key"))
    throw invalid(key + " has no effect, and its secret would be stored", "Leave it out.");
  return false;
}

void require_each_once(const FileOptions& options) {
  for (const FileOption& option : options) {
    if (&*std::ranges::find(options, option.key, &FileOption::key) != &option)
      throw syntax_error(option.key + " is given twice", option.offset);
  }
}

}  // namespace

std::string LiveSource::option(std::string_view key) const {
  const auto found = std::ranges::find(options, key, &FileOption::key);
  return found == options.end() ? "" : join(found->values, ",");
}

std::vector<Name> LiveSource::named_targets() const {
  if (kind != Kind::Tables) return {target};
  return mapped(filtered(tables, [](const Table& table) { return table.name != "*"; }),
                [&](const Table& table) {
                  return Name{
                      concatenated(target.parts, {table.alias.empty() ? table.name : table.alias}),
                      table.offset};
                });
}

// The vendors have connections of other types, whose statements are ignored.
bool StatementParser::sees_connection_statement() const {
  Cursor in = in_;
  if (in.sees("SHOW CONNECTIONS")) return true;
  if (in.sees("DROP|ALTER|DESC|DESCRIBE CONNECTION")) return in.peek(2).is_name();
  if (!in.accept("CREATE")) return false;
  in.accept("OR REPLACE|ALTER");
  if (!in.accept("CONNECTION")) return false;
  in.until({"TYPE"});
  return in.accept("TYPE") &&
         (in.accept("=") || is_one_of(in.peek().text, "POSTGRES POSTGRESQL KAFKA"));
}

FileOptions StatementParser::connection_settings() {
  FileOptions settings;
  while (in_.peek().kind == TokenKind::Word) {
    FileOption& setting = settings.emplace_back(FileOption{.offset = in_.offset()});
    setting.key = upper(in_.next().text);
    in_.accept("=");
    setting.values = in_.sees("(") ? value_list() : Strings{in_.value()};
    in_.accept(",");
  }
  return settings;
}

void StatementParser::source_connection(LiveSource& source) {
  in_.expect("FROM CONNECTION");
  if (!in_.accept("(")) {
    source.connection = in_.name();
    return;
  }
  source.settings = connection_settings();
  in_.expect(")");
}

LiveSource::Table StatementParser::replicated_table() {
  const auto part = [&] { return in_.accept("*") ? std::string("*") : in_.value(); };
  LiveSource::Table table{.offset = in_.offset()};
  const bool is_string = in_.peek().kind == TokenKind::String;
  Strings parts{part()};
  if (in_.accept(".")) parts.push_back(part());
  if (is_string && parts.size() == 1) parts = split(parts[0], '.');
  if (parts.empty() || parts.size() > 2 || in_.sees("."))
    throw syntax_error("a table is named as schema.table", table.offset);
  std::tie(table.schema, table.name) =
      std::pair(parts.size() == 2 ? parts[0] : "public", parts.back());
  if (table.name != "*" && in_.accept("AS")) table.alias = in_.identifier();
  return table;
}

LiveSource StatementParser::replicate() {
  in_.expect("INTO");
  LiveSource source{LiveSource::Kind::Tables, in_.name()};
  source_connection(source);
  source.options = in_.sees("TABLES") || !in_.accept("PUBLICATION =")
                       ? FileOptions()
                       : FileOptions{{"PUBLICATION", {in_.value()}}};
  if (in_.accept("TABLES")) {
    in_.accept("=");
    in_.expect("(");
    do source.tables.push_back(replicated_table());
    while (in_.accept(","));
    in_.expect(")");
  }
  append(source.options, file_options());
  require_each_once(source.options);
  return source;
}

std::optional<LiveSource> StatementParser::copy_from_live_source(const CopyInto& copy) {
  LiveSource source;
  if (in_.sees("FROM CONNECTION")) {
    source_connection(source);
    source.options = file_options();
    require_each_once(source.options);
    source.kind =
        source.option("QUERY").empty() ? LiveSource::Kind::Topic : LiveSource::Kind::Query;
  } else {
    Cursor ahead = in_;
    while (!ahead.at_end() && !ahead.sees("FROM READ_KAFKA (")) ahead.next();
    if (ahead.at_end()) return std::nullopt;
    in_.accept("FROM");
    source = StatementParser(in_.sees("(") ? in_.parenthesized() : rest(), in_.dialect())
                 .select_over_topic();
  }
  if (copy.overwrite)
    throw syntax_error("COPY OVERWRITE takes files", copy.table.offset, "Use COPY INTO.");
  std::tie(source.target, source.columns) = std::tie(copy.table, copy.columns);
  return source;
}

// The call becomes the name kFiles, and the column `offset` is quoted, as DuckDB reserves the word.
LiveSource StatementParser::select_over_topic() {
  LiveSource source{LiveSource::Kind::Topic};
  const std::string quote = in_.dialect() == Dialect::Singdata ? "`" : "\"";
  Strings words = in_.sees("READ_KAFKA") ? Strings{"SELECT * FROM "} : Strings();
  for (size_t end = in_.peek().begin; !in_.at_end(); end = in_.previous().end) {
    words.emplace_back(in_.peek().begin > end ? " " : "");
    if (in_.accept("READ_KAFKA (")) {
      if (!source.settings.empty())
        throw unsupported("a pipe reads one topic", "Make a pipe for each.", in_.offset());
      read_kafka_arguments(source);
      words.emplace_back(kFiles);
    } else {
      const Token& token = in_.next();
      const std::string written(in_.raw(token));
      words.push_back(token.is("OFFSET") ? fmt::format("{0}{1}{0}", quote, written) : written);
    }
  }
  source.select = {join(words, "")};
  return source;
}

void StatementParser::read_kafka_arguments(LiveSource& source) {
  const Offset offset = in_.offset();
  Strings arguments;
  do {
    if (!in_.accept("MAP (")) {
      arguments.push_back(in_.value());
      continue;
    }
    for (; !in_.accept(")"); in_.accept(",")) {
      const Offset at = in_.offset();
      const std::string key = in_.string();
      in_.expect(",");
      if (!add_kafka_setting(source, key, in_.value(), at))
        diagnostic(Diagnostic::Level::Notice, key + " has no effect");
    }
  } while (in_.accept(","));
  in_.expect(")");
  constexpr size_t kArguments = 11;
  if (arguments.size() != kArguments)
    throw syntax_error("READ_KAFKA takes twelve arguments", offset,
                       "They are the brokers, the topic, '', the group, four times '', 'raw', "
                       "'raw', 0 and MAP().");
  if (!(arguments[2] + arguments[4] + arguments[5] + arguments[6] + arguments[7]).empty())
    throw invalid("in a pipe, READ_KAFKA takes no pattern, offsets or times",
                  "Leave them empty, and set RESET_KAFKA_GROUP_OFFSETS.", offset);
  if (!same_name(arguments[8], "raw") || !same_name(arguments[9], "raw"))
    throw invalid("READ_KAFKA's only format is 'raw'", {}, offset);
  if (arguments[10] != "0")
    diagnostic(Diagnostic::Level::Notice,
               "READ_KAFKA's count of errors has no effect, as every bad message is kept aside");
  append(source.settings, {{"TYPE", {"KAFKA"}, offset}, {"BROKERS", {arguments[0]}, offset}});
  append(source.options, {{"TOPIC", {arguments[1]}, offset}, {"GROUP", {arguments[3]}, offset}});
}

Subscribe StatementParser::subscribe() {
  in_.accept("TO");
  if (in_.sees("("))
    throw unsupported("SUBSCRIBE takes a table's name", "Make the query a dynamic table.",
                      in_.offset());
  Subscribe result{in_.name()};
  while (in_.accept("AFTER|UNTIL|WITH|WITHOUT")) {
    const Token& word = in_.previous();
    in_.expect(word.is("WITH") ? "PROGRESS" : word.is("WITHOUT") ? "SNAPSHOT" : "VERSION");
    if (word.is("AFTER")) result.after = in_.integer();
    if (word.is("UNTIL")) result.until = in_.integer();
    if (word.is("WITH")) result.marks_progress = true;
    if (word.is("AFTER WITHOUT")) result.has_snapshot = false;
  }
  if (!in_.at_end() && !in_.sees(";"))
    throw in_.expected("AFTER VERSION, UNTIL VERSION, WITHOUT SNAPSHOT or WITH PROGRESS");
  return result;
}

}  // namespace ingot::sql
