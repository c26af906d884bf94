#include <fmt/format.h>

#include "base/ranges.h"
#include "ingest/runs.h"
#include "session/statements.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "storage/versions.h"

// VALIDATION_MODE, which loads the files and rolls the load back.

namespace ingot::session {
namespace {

/// The n of RETURN_n_ROWS; unset for a mode that returns errors.
std::optional<int64_t> rows_wanted(const sql::FileOption& mode) {
  const Strings words = split(upper(join(mode.values, ",")), '_');
  const auto count = words.size() == 3 && words[0] == "RETURN" && words[2] == "ROWS"
                         ? parse_integer(words[1])
                         : std::nullopt;
  if (!count && !is_one_of(join(words, "_"), "RETURN_ERRORS RETURN_ALL_ERRORS"))
    throw invalid(fmt::format("'{}' is not a value for VALIDATION_MODE", join(mode.values, ", ")),
                  "Write RETURN_ERRORS, RETURN_ALL_ERRORS or RETURN_10_ROWS.", mode.offset);
  return count;
}

sql::QueryPtr first_loaded(storage::Transaction& transaction, const Object& table, int64_t count) {
  const auto stored = [](int column) { return sql::name(engine::stored_name(column)); };
  sql::Query rows = *sql::select(mapped(table.visible_columns(),
                                        [&](const catalog::Column& column) {
                                          return sql::aliased(stored(column.id), column.name);
                                        }),
                                 storage::live_source(transaction.catalog(), table.id),
                                 sql::equal(stored(engine::stored::kWrittenIn),
                                            sql::integer(transaction.version_for(table.id))));
  for (const auto& column :
       filtered(table.columns, std::mem_fn(&catalog::Column::is_file_metadata)))
    rows.order.push_back({stored(column.id)});
  rows.limit = sql::integer(count);
  return sql::share(std::move(rows));
}

}  // namespace

// A file that failed as a whole has an error, and no bad rows.
sql::QueryPtr load_errors_of(ObjectId table, const sql::ExprPtr& condition) {
  sql::Query errors = *sql::parse_query({R"(
    SELECT coalesce(reason, error) AS error, file, line, text AS rejected_record
    FROM _ingot.loads LEFT JOIN _ingot.load_errors USING (table_id, load_id)
    WHERE reason IS NOT NULL OR state = 'LOAD_FAILED' ORDER BY load_id, line)"},
                                        sql::Dialect::DuckDB);
  errors.where = sql::all_of(
      {errors.where, sql::equal(sql::name("table_id"), sql::integer(table)), condition});
  return sql::share(std::move(errors));
}

std::optional<Rows> validate(Context& context, const sql::CopyInto& copy) {
  const auto mode = std::ranges::find(copy.files.options, "VALIDATION_MODE", &sql::FileOption::key);
  if (mode == copy.files.options.end()) return std::nullopt;
  context.refuse_in_transaction("VALIDATION_MODE");
  const auto count = rows_wanted(*mode);
  sql::CopyInto trial = copy;
  std::erase_if(trial.files.options,
                [](const sql::FileOption& option) { return option.key == "VALIDATION_MODE"; });
  trial.files.options.push_back({"ON_ERROR", {count ? "ABORT_STATEMENT" : "CONTINUE"}});
  storage::Transaction transaction(context.connection);
  const ObjectId table = transaction.peek()->get(copy.table, Kind::Table, context.state.path())->id;
  transaction.lock(table);
  const int64_t earlier =
      transaction
          .run(sql::select({sql::call("max", {sql::name("load_id")})},
                           sql::table({catalog::kInternalSchema, "loads"}),
                           sql::equal(sql::name("table_id"), sql::integer(table))))
          .count();
  ingest::copy_within(transaction, {context.connection, transaction.catalog(), trial,
                                    context.environment(), nullptr});
  const bool wants_all = same_name(mode->values.at(0), "RETURN_ALL_ERRORS");
  const sql::QueryPtr rows =
      count ? first_loaded(transaction, transaction.catalog().get(table), *count)
            : load_errors_of(table, sql::infix(sql::name("load_id"), ">",
                                               sql::integer(wants_all ? -1 : earlier)));
  const Fields fields = context.connection.describe(rows);
  return Rows{fields, duck::Result(transaction
                                       .run(as_texts(context.connection.engine().collected(rows),
                                                     fields, context.options))
                                       .all_rows())};
}

}  // namespace ingot::session
