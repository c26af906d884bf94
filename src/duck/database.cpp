#include "duck/database.h"

#include <mutex>

#include "base/clock.h"
#include "duck/diagnosis.h"
#include "duck/functions.h"
#include "duck/handles.h"
#include "duck/vectors/transactions.h"

namespace ingot::duck {

struct Database::Handle : Owned<duckdb_database, duckdb_close> {};

namespace {

using Prepared = Owned<duckdb_prepared_statement, duckdb_destroy_prepare>;

// The parse tree's shape, the list of aggregates and the workarounds all depend on one release.
void require_supported_library() {
  const std::string version = duckdb_library_version();
  if (version != "v2.0.0") {
    throw invalid("Ingot needs DuckDB 2.0.0, and is linked with " + version,
                  "Build without DUCKDB_ROOT to use the pinned version.");
  }
}

std::unique_ptr<Prepared> prepared(Connection& connection, const std::string& query) {
  auto statement = std::make_unique<Prepared>();
  if (duckdb_prepare(connection.handle().get(), query.c_str(), statement->out()) == DuckDBError)
    throw diagnose(duckdb_prepare_error(statement->get()), query);
  return statement;
}

/// Settings that every instance gets, whatever DuckDB's defaults are.
Settings fixed_settings() {
  return {{"autoinstall_known_extensions", "false"},
          {"autoload_known_extensions", "false"},
          {"errors_as_json", "true"},
          // Types are found by binding queries that may fail, inside the user's transaction.
          {"default_transaction_invalidation_policy", "SYNTACTIC_ERRORS_DO_NOT_INVALIDATE"},
          // These two keep stored definitions meaning what they did when they were written.
          {"error_on_division_by_zero", "false"},
          {"regex_match_operator_semantics", "full"}};
}

}  // namespace

Database::Database(const Settings& settings, std::vector<Action> actions)
    : actions_(std::move(actions)), handle_(std::make_unique<Handle>()) {
  require_supported_library();
  Owned<duckdb_config, duckdb_destroy_config> config;
  duckdb_create_config(config.out());
  auto all = settings;
  all.merge(fixed_settings());
  for (const auto& [name, value] : all) {
    if (duckdb_set_config(config.get(), name.c_str(), value.c_str()) == DuckDBError) {
      throw invalid(std::string("'").append(value).append("' is not a value for ").append(name));
    }
  }
  char* problem = nullptr;
  if (duckdb_open_ext(nullptr, handle_->out(), config.get(), &problem) == DuckDBError) {
    throw diagnose(take_string(problem));
  }
  register_functions(handle_->get(), counter_, actions_);
}

Database::~Database() = default;

Connection::Connection(Database& database, Trace trace)
    : handle_(std::make_unique<Handle>()), trace_(std::move(trace)) {
  if (duckdb_connect(database.handle_->get(), handle_->out()) == DuckDBError) {
    throw internal_error("could not connect to DuckDB");
  }
}

Connection::~Connection() = default;

Result Connection::run(const std::string& sql) {
  flush_appended_rows(*this);
  auto result = std::make_unique<Result::Handle>();
  const Stopwatch watch;
  const duckdb_state state = duckdb_query(handle_->get(), sql.c_str(), result->out());
  if (trace_) trace_(sql, watch.milliseconds());
  if (state == DuckDBError) throw diagnose(duckdb_result_error(result->out()), sql);
  return Result(std::move(result));
}

Result Connection::stream(const std::string& query) {
  flush_appended_rows(*this);
  auto result = std::make_unique<Result::Handle>();
  if (duckdb_execute_prepared_streaming(prepared(*this, query)->get(), result->out()) ==
      DuckDBError)
    throw diagnose(duckdb_result_error(result->out()));
  return Result(std::move(result));
}

std::optional<RowBatch> Connection::read_batch(const std::string& query, size_t most_rows) {
  const Stopwatch watch;
  Result result = stream(query);
  std::optional<RowBatch> batch = RowBatch::read(result, most_rows);
  if (trace_) trace_(query, watch.milliseconds());
  return batch;
}

ProbedTypes Connection::probe(const std::string& sql) {
  ProbedTypes probed;
  Prepared statement;
  const Stopwatch watch;
  const ProbeListener listener(probed);
  const bool was_usable = !is_aborted(*this);
  if (duckdb_prepare(handle_->get(), sql.c_str(), statement.out()) == DuckDBError) {
    probed.error = diagnose(duckdb_prepare_error(statement.get()), sql);
    // Binding writes nothing, yet some of its errors, such as a scale over 38, abort the
    // transaction.
    if (was_usable && probed.error->kind() != ErrorKind::Cancelled) resume(*this);
  }
  if (trace_) trace_("/* for its types */ " + sql, watch.milliseconds());
  return probed;
}

void Connection::interrupt() { duckdb_interrupt(handle_->get()); }

std::optional<double> Connection::fraction_done() const {
  const double percentage = duckdb_query_progress(handle_->get()).percentage;
  return percentage < 0 ? std::nullopt : std::optional(percentage / 100);
}

void with_parser(const std::function<void(Connection&)>& use) {
  // Never closed: at exit, DuckDB's thread-local state is gone before any static is destroyed.
  static Connection& parser = *new Connection(*new Database(Settings{{"threads", "1"}}));
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  use(parser);
}

std::string serialize_query(const std::string& sql) {
  std::string tree;
  with_parser([&](Connection& parser) {
    // Planning this call takes as long as parsing a usual query, so it is prepared once.
    static const Prepared& call =
        *prepared(parser, "SELECT json_serialize_sql(?::VARCHAR)").release();
    if (duckdb_bind_varchar_length(call.get(), 1, sql.data(), sql.size()) == DuckDBError)
      throw invalid("the text has bytes that are not UTF-8");
    auto result = std::make_unique<Result::Handle>();
    if (duckdb_execute_prepared(call.get(), result->out()) == DuckDBError)
      throw diagnose(duckdb_result_error(result->out()));
    tree = Result(std::move(result)).all_rows().at(0).at(0).value_or("");
  });
  return tree;
}

}  // namespace ingot::duck
