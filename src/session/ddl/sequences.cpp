#include "base/ranges.h"
#include "session/ddl/creation.h"
#include "session/ddl/incompatible_change.h"
#include "session/ddl/options.h"
#include "sql/parse.h"
#include "sql/print.h"

namespace ingot::session {
namespace {

using StoredOptions = decltype(sql::command::Create::options);

// As in Postgres, a rising sequence starts from 1, and a falling one from -1.
int64_t start_of(const sql::SequenceOptions& options) {
  return options.start.value_or(options.step > 0 ? options.least.value_or(1)
                                                 : options.greatest.value_or(-1));
}

StoredOptions stored_options(const sql::SequenceOptions& options) {
  const int64_t start = start_of(options);
  const bool rises = options.step > 0;
  StoredOptions stored{
      {"START", start},
      {"INCREMENT", options.step},
      {"MINVALUE", options.least.value_or(rises ? std::min<int64_t>(start, 1) : -INT64_MAX)},
      {"MAXVALUE", options.greatest.value_or(rises ? INT64_MAX : std::max<int64_t>(start, -1))}};
  if (options.cycles) stored.emplace_back("CYCLE", std::nullopt);
  return stored;
}

std::string new_counter_name(Context& context, ObjectId owner) {
  return fmt::format("_counter_{}_{}", owner, context.instance.warehouse.new_unique_number());
}

std::string new_sequence(Context& context, ObjectId owner, const StoredOptions& options) {
  std::string name = new_counter_name(context, owner);
  context.transaction.run(sql::command::Create{
      sql::command::ObjectKind::Sequence, {catalog::kInternalSchema, name}, options});
  return name;
}

}  // namespace

void set_identity(Context& context, ObjectId table, catalog::Column& column,
                  const sql::Identity& identity) {
  column.identity = identity;
  column.sequence = new_sequence(context, table, {});
}

void create_sequence(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  const StoredOptions options = stored_options(statement.sequence);
  const auto written = [](const StoredOptions::value_type& option) {
    return option.first + (option.second ? " " + std::to_string(*option.second) : "");
  };
  const std::string text = join(mapped(options, written), " ");
  Object& sequence = creation.object;
  if (creation.existing && statement.if_exists == sql::IfExists::Alter) {
    if (creation.existing->definition.text != text)
      throw IncompatibleChange("cannot change how " + sequence.name + " counts",
                               "Use CREATE OR REPLACE.", statement.name.offset);
    sequence = *creation.existing;
  } else {
    sequence.definition.text = text;
    sequence.columns = {{.name = "value",
                         .type = Type("BIGINT"),
                         .sequence = new_sequence(context, sequence.id, options)}};
  }
  apply_options(context, sequence, statement.options, Occasion::Create);
  creation.commit_name(context);
}

// DuckDB's setval is not undone by a rollback, so the sequence gets a new counter.
void restart_sequence(Context& context, Object& sequence, std::optional<int64_t> value) {
  const Strings words = split(sequence.definition.text, ' ');
  StoredOptions options;
  for (size_t i = 0; i < words.size(); i += 2)
    options.emplace_back(words[i],
                         i + 1 < words.size() ? parse_integer(words[i + 1]) : std::nullopt);
  if (value) options.at(0).second = value;
  sequence.columns.at(0).sequence = new_sequence(context, sequence.id, options);
}

// DuckDB describes a sequence as starting from its next value.
std::string copy_counter(Context& context, ObjectId owner, const std::string& counter) {
  duck::Connection& local = context.connection.local().raw();
  sql::Query described =
      *sql::parse_query({"SELECT sql FROM duckdb_sequences()"}, sql::Dialect::DuckDB);
  described.where = sql::equal(sql::name("sequence_name"), sql::string(counter));
  const std::string text =
      local.run(sql::print(sql::share(described)).text()).all_rows().at(0).at(0).value_or("");
  std::string name = new_counter_name(context, owner);
  local.run(fmt::format("CREATE SEQUENCE {}.{}{}", catalog::kInternalSchema, name,
                        text.substr(text.find(" INCREMENT BY "))));
  return name;
}

}  // namespace ingot::session
