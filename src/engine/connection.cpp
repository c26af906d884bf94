#include "engine/connection.h"

#include "base/ranges.h"
#include "engine/spark/spark_engine.h"
#include "sql/print.h"

namespace ingot::engine {

namespace {

class EmbeddedEngine final : public RowEngine {
 public:
  explicit EmbeddedEngine(Connection& connection) : connection_(connection) {}

  duck::Result run(const sql::Command& command) override { return connection_.run_here(command); }
  sql::QueryPtr gathered(const sql::QueryPtr& query) override { return query; }
  void require_faithful(const sql::QueryPtr& /*query*/) override {}
  void tidy() override {}
  Executors* executors() override { return nullptr; }

 private:
  Connection& connection_;
};

std::unique_ptr<RowEngine> engine_for(Connection& connection) {
  if (spark::Cluster* cluster = connection.warehouse().cluster())
    return std::make_unique<spark::SparkEngine>(connection, *cluster);
  return std::make_unique<EmbeddedEngine>(connection);
}

}  // namespace

Connection::Connection(Warehouse& warehouse, Activity& activity)
    : warehouse_(warehouse),
      activity_(activity),
      connection_(warehouse.database(), warehouse.options().trace),
      rows_(engine_for(*this)) {
  const std::scoped_lock while_attached(warehouse.commit_turn_);
  connection_.run("USE _warehouse");
  activity_.attach(connection_);
}

Connection::~Connection() { activity_.detach(connection_); }

duck::Result Connection::run_here(const sql::Command& command) {
  activity_.throw_if_cancelled();
  const sql::MappedText text = sql::print(command);
  try {
    return connection_.run(text.text());
  } catch (const Error& error) {
    throw text.locate(error);
  }
}

duck::Result Connection::stream(const sql::QueryPtr& query) {
  activity_.throw_if_cancelled();
  const sql::MappedText text = sql::print(rows_->gathered(query));
  try {
    return connection_.stream(text.text());
  } catch (const Error& error) {
    throw text.locate(error);
  }
}

std::optional<duck::Held> Connection::hold(const sql::QueryPtr& query, size_t most_rows) {
  activity_.throw_if_cancelled();
  const sql::MappedText text = sql::print(query);
  try {
    return connection_.hold(text.text(), most_rows);
  } catch (const Error& error) {
    throw text.locate(error);
  }
}

Fields Connection::describe(const sql::QueryPtr& query) {
  return mapped(run(sql::command::Describe{query}).all_rows(), [](const duck::Row& row) {
    return Field{row[0].value_or(""), Type(row[1].value_or(""))};
  });
}

duck::ProbedTypes Connection::probe(const sql::QueryPtr& query) {
  activity_.throw_if_cancelled();
  return connection_.probe(sql::print(sql::command::Describe{query}).text());
}

void Connection::use_time_zone(const std::string& zone) {
  if (zone == time_zone_) return;
  run(sql::command::Set{"TimeZone", zone});
  time_zone_ = zone;
}

}  // namespace ingot::engine
