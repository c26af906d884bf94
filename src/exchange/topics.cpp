#include "exchange/topics.h"

#include "base/ranges.h"
#include "connectors/kafka/producer.h"
#include "exchange/publishing.h"
#include "query/history/history.h"
#include "sql/build.h"

namespace ingot::exchange {
namespace {

using connectors::kafka::Producer;

/// A producer takes a second to start, so each is kept until it fails.
struct OpenTopic {
  connectors::Settings settings;
  engine::Activity* activity = nullptr;
  std::optional<Producer> producer;
};
using OpenTopics = std::map<std::string, OpenTopic>;

// JSON has no NaN or infinity, which DuckDB writes as bare words.
std::string with_quoted_non_numbers(std::string json) {
  bool is_in_string = false;
  for (size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '\\')
      ++at;
    else if (json[at] == '"')
      is_in_string = !is_in_string;
    if (is_in_string) continue;
    for (const auto& [word, text] :
         {std::pair<std::string_view, std::string_view>("NaN", "\"nan\""),
          {"-Infinity", "\"-inf\""},
          {"Infinity", "\"inf\""}}) {
      if (json.compare(at, word.size(), word) != 0) continue;
      json.replace(at, word.size(), text);
      at += text.size() - 1;
    }
  }
  return json;
}

// DuckDB would round a decimal to a double.
sql::ExprPtr json_value(const catalog::Column& column) {
  const sql::ExprPtr value = sql::name(column.name);
  const sql::ExprPtr text = sql::cast(value, Type("VARCHAR"));
  if (column.type.is_decimal())
    return sql::cast(
        sql::call("regexp_replace", {text, sql::string("^(-?)[.]"), sql::string("\\10.")}),
        Type("JSON"));
  return column.type.name() == "BLOB" ? sql::call("to_base64", {value}) : value;
}

sql::ExprPtr json_object(const std::vector<catalog::Column>& columns) {
  sql::Exprs members;
  for (const auto& column : columns)
    append(members, {sql::string(column.name), json_value(column)});
  return sql::cast(sql::call("json_object", members), Type("VARCHAR"));
}

/// Publishes one table, as of one snapshot.
class TopicPublisher {
 public:
  TopicPublisher(storage::Connection& connection, catalog::ObjectId id, Producer& producer)
      : transaction_(connection), table_(transaction_.catalog().get(id)), producer_(producer) {}

  catalog::Published run() {
    const catalog::TableState latest = transaction_.catalog().state(table_.id);
    const catalog::Published own = transaction_.catalog().progress(table_.id).published;
    // Kafka forgets a group's offsets after some idle days, and with their topic.
    const bool is_empty = producer_.mark().empty() && producer_.is_topic_empty();
    const std::string mark = producer_.mark().empty() && !is_empty ? own.mark : producer_.mark();
    const std::optional<catalog::TableState> from = state_marked(mark, own);
    const catalog::TableState to =
        from ? query::end_of_batch(transaction_, table_.id, *from) : latest;
    if (!from || from->version < to.version) {
      producer_.begin();
      if (!from && !is_empty)
        producer_.send_to_each_partition(
            fmt::format(R"({{"_version":{},"_diff":0,"_reset":true}})", to.version));
      send(from, to);
      producer_.commit(mark_of(table_, to));
    }
    return {mark_of(table_, to), to};
  }

 private:
  /// Unset if the topic cannot go on from that mark: it is of other columns, of another table, or
  /// of a version whose later changes are purged.
  std::optional<catalog::TableState> state_marked(const std::string& mark,
                                                  const catalog::Published& own) {
    const auto is_it = [&](const catalog::TableState& state) {
      return mark == mark_of(table_, state) &&
             state.version >= query::oldest_to_follow(transaction_.catalog(), table_.id);
    };
    if (is_it(own.state)) return own.state;
    const std::vector<catalog::TableState> found =
        filtered(transaction_.journal().versions(table_.id), is_it);
    return found.empty() ? std::nullopt : std::optional(found[0]);
  }

  void send(const std::optional<catalog::TableState>& from, const catalog::TableState& to) {
    const std::vector<catalog::Column> columns = table_.visible_columns();
    const std::vector<catalog::Column> key = filtered(columns, [&](const catalog::Column& column) {
      return contains(table_.table().primary_key, column.id);
    });
    const sql::QueryPtr changes = transaction_.engine().collected(
        query::versioned_changes(transaction_.catalog(), table_,
                                 from ? std::optional(from->version) : std::nullopt, to.version));
    sql::Query query =
        *sql::select({sql::name("_version"), sql::name("_diff"), json_object(columns),
                      key.empty() ? sql::cast(sql::null(), Type("VARCHAR")) : json_object(key)},
                     sql::subquery(changes));
    if (from) query.order = {{sql::name("_version")}, {sql::name("_diff")}};
    transaction_.connection().use_time_zone("UTC");
    duck::Result rows = transaction_.connection().local().stream(sql::share(std::move(query)));
    for (auto some = rows.next_rows(); !some.empty(); some = rows.next_rows()) {
      for (const duck::Row& row : some) {
        const std::string object = with_quoted_non_numbers(row[2].value_or(""));
        producer_.send(
            row[3] ? std::optional(with_quoted_non_numbers(row[3].value_or(""))) : std::nullopt,
            fmt::format(R"({{"_version":{},"_diff":{},{})", row[0].value_or(""),
                        row[1].value_or(""), object.substr(1)),
            row[3].value_or(object));
      }
    }
  }

  storage::Transaction transaction_;
  catalog::Object table_;
  Producer& producer_;
};

}  // namespace

TopicAddress::TopicAddress(const catalog::Catalog& catalog, const std::string& url) {
  const Strings parts = split(url, '/');
  if (parts.size() != 4 || parts[2].empty() || parts[3].empty() || contains(url, '@'))
    throw invalid("this is not the address of a topic", "Write kafka://connection/topic.");
  topic = parts[3];
  settings.written = {{"TYPE", "KAFKA"}, {"BROKERS", parts[2]}};
  if (contains(parts[2], ':')) return;
  const catalog::ObjectPtr connection = catalog.get({{parts[2]}}, catalog::Kind::Connection, 0);
  settings = {connection->connection_settings(), connection->definition.folder};
  if (settings.type() != connectors::ServerType::Kafka)
    throw invalid(parts[2] + " is not a connection to Kafka");
}

catalog::Published publish_to_topic(storage::Connection& connection, catalog::ObjectId table) {
  const storage::CatalogPtr catalog = connection.warehouse().catalog();
  const std::string& url = catalog->get(table).table().publication.path;
  const TopicAddress address(*catalog, url);
  OpenTopic& open = connection.warehouse().shared<OpenTopics>()[url];
  open.activity = &connection.activity();
  try {
    if (!open.producer || open.settings != address.settings)
      open.producer.emplace(open.settings = address.settings, address.topic,
                            "ingot-publisher-" + address.topic,
                            [&open] { open.activity->throw_if_cancelled(); });
    return TopicPublisher(connection, table, *open.producer).run();
  } catch (const Error&) {
    open.producer.reset();
    throw;
  }
}

}  // namespace ingot::exchange
