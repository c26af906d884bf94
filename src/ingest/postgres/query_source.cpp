#include "ingest/postgres/query_source.h"

#include <nlohmann/json.hpp>
#include <thread>

#include "base/ranges.h"
#include "ingest/postgres/copied_rows.h"
#include "ingest/sources/batch_writes.h"
#include "ingest/target.h"
#include "sql/build.h"
#include "storage/tables.h"

namespace ingot::ingest {
namespace {

std::string without_semicolon(std::string_view query) {
  return std::string(query.substr(0, query.find_last_not_of("; \t\r\n") + 1));
}

std::vector<pg::SourceColumn> columns_of_query(pg::Client& client, const std::string& text) {
  std::vector<pg::SourceColumn> columns = pg::describe_query(client, without_semicolon(text));
  if (columns.empty()) throw invalid("the QUERY returns no columns", "Write a SELECT.");
  Strings names;
  for (const auto& column : columns) {
    if (find_name(names, column.name))
      throw invalid("the QUERY has two columns called " + column.name,
                    "Give one of them another name.");
    names.push_back(column.name);
  }
  return columns;
}

size_t watermark_index(const std::vector<pg::SourceColumn>& columns, const std::string& name) {
  const Strings names = mapped(columns, [](const pg::SourceColumn& column) { return column.name; });
  const std::optional<size_t> index = find_name(names, name);
  if (!index)
    throw invalid(fmt::format("the query has no column {} for its watermark", name),
                  did_you_mean(name, names));
  return *index;
}

/// A type that has every value of both.
Type common_type(const Type& stored, const Type& arriving) {
  constexpr int kMostDigits = 38;
  if (stored.is_decimal() && arriving.is_decimal()) {
    const Digits one = stored.digits().value_or(Digits());
    const Digits other = arriving.digits().value_or(Digits());
    const int scale = std::max(one.scale, other.scale);
    const int whole = std::max(one.precision - one.scale, other.precision - other.scale);
    return whole + scale <= kMostDigits ? Type::decimal({whole + scale, scale}) : Type("VARCHAR");
  }
  return arriving.widens(stored) ? arriving : stored.widens(arriving) ? stored : Type("VARCHAR");
}

sql::ExprPtr stored_value(const catalog::Column& column) {
  return sql::name("_stored", engine::stored_name(column.id));
}

/// The addresses of the rows of `stored` that equal one of `rows` in the columns.
sql::QueryPtr addresses_of_matches(sql::Query stored, const sql::QueryPtr& rows,
                                   const Columns& columns) {
  stored.items = {sql::name("_stored", engine::stored_name(engine::stored::kAddress))};
  stored.from =
      sql::joined(sql::JoinKind::Semi, stored.from, sql::subquery(rows, "_rows"),
                  sql::all_of(mapped(columns, [](const catalog::Column& column) {
                    return sql::same(stored_value(column), sql::name("_rows", column.name));
                  })));
  return sql::share(std::move(stored));
}

/// Keeps a table equal to a query's result or, with a watermark, adds the rows that are new.
class QuerySource final : public Source {
 public:
  explicit QuerySource(SourceJob definition) : Source(std::move(definition)) {
    for (const auto& option : job.statement.options) {
      if (!is_one_of(option.key, "QUERY WATERMARK"))
        throw invalid("a COPY with a QUERY has no option " + option.key,
                      "Its only other option is WATERMARK.");
    }
    if (!job.statement.columns.empty())
      throw invalid("a COPY with a QUERY takes no list of columns", "Name them in the query.");
  }

  void shape(Transaction& transaction) override {
    pg::Client client(job.settings, pg::Client::Mode::Queries, interrupt());
    const std::vector<pg::SourceColumn> columns = columns_of_query(client, query_.text);
    shaped_table(transaction, columns,
                 types_of(columns, cursor(transaction.catalog()).value("widenings", Widenings())));
  }

  void read(Goal goal) override {
    const Time time = now();
    if (goal == Goal::NextBatch &&
        time - state.complete_until.value_or(Time()) < job.pipe->pipe().interval)
      return std::this_thread::sleep_for(std::chrono::milliseconds(50));
    pg::Client client(job.settings, pg::Client::Mode::Queries, interrupt());
    Transaction transaction(connection());
    if (const auto table = job.table(*transaction.peek(), job.statement.target))
      transaction.lock(table->id);
    transaction.lock_names_at_commit([](const catalog::Catalog& /*next*/) {});
    const nlohmann::json last = cursor(transaction.catalog());
    // Another query may have older rows, so its whole result is compared with the table.
    const std::string query =
        stable_hash(nlohmann::json{query_.text, query_.watermark_column, client.address()}.dump());
    query_.watermark = last.value("query", "") == query ? last.value("watermark", "") : "";
    const FetchedRows fetched =
        fetch_rows(transaction, client, query_, last.value("widenings", Widenings()));
    const catalog::ObjectPtr before = job.table(transaction.catalog(), job.statement.target);
    const catalog::Object table = shaped_table(transaction, fetched.columns, fetched.types);
    write(transaction, table, before ? *before : table, fetched);
    const nlohmann::json next{{"query", query},
                              {"watermark", fetched.watermark},
                              {"widenings", widenings_of(fetched.columns, fetched.types)}};
    job.set_position(transaction, table.id, {kSourceName, next.dump()});
    caller.interrupt();
    transaction.commit();
    state.complete_until = time;
  }

  void measure() override {}

 private:
  static constexpr const char* kSourceName = "query";

  // Without a position, the table's rows would be taken for an earlier result.
  nlohmann::json cursor(const catalog::Catalog& catalog) const {
    const catalog::ObjectPtr table = job.table(catalog, job.statement.target);
    auto position = table ? job.position_in(catalog, table->id) : std::nullopt;
    if (table && !position) position = SourceJob::position_left_in(catalog, table->id, kSourceName);
    if (position && position->source == kSourceName) return nlohmann::json::parse(position->cursor);
    if (table && query_.watermark_column.empty() && catalog.state(table->id).rows() > 0)
      throw invalid(
          job.statement.target.text() + " has rows of its own, which the query's would replace",
          "Empty it, or name another table.");
    return nlohmann::json::object();
  }

  catalog::Object shaped_table(Transaction& transaction,
                               const std::vector<pg::SourceColumn>& columns,
                               const ColumnTypes& types) const {
    const catalog::ObjectPtr present = job.table(transaction.catalog(), job.statement.target);
    const Columns wanted = mapped(duck::first_indexes(columns.size()), [&](size_t i) {
      return catalog::Column{.name = columns[i].name, .type = types[i].type(), .is_inferred = true};
    });
    if (!present) return create_table(transaction, job.statement.target, job.environment, wanted);
    transaction.lock(present->id);
    catalog::Object table = *present;
    for (const catalog::Column& column : wanted) {
      const auto own = std::ranges::find_if(
          table.columns, [&](const auto& any) { return same_name(any.name, column.name); });
      if (own == table.columns.end()) {
        storage::add_column(transaction, table, column);
      } else if (own->is_inferred && own->type != column.type) {
        const Type type = common_type(own->type, column.type);
        if (std::exchange(own->type, type) != type)
          storage::retype_column(transaction, table, *own);
      }
    }
    if (table.visible_fields() == present->visible_fields()) return table;
    transaction.edit({table.id, table});
    caller.notice(job.statement.target.text() + " has changed its columns, as its query has");
    return table;
  }

  /// `before` is the table without any columns that it has just gained.
  void write(Transaction& transaction, const catalog::Object& table, const catalog::Object& before,
             const FetchedRows& fetched) const {
    const Columns columns = mapped(fetched.columns, [&](const pg::SourceColumn& column) {
      return table.column({{column.name}});
    });
    const auto arriving = [&](const catalog::Column& column) {
      return sql::aliased(sql::cast(sql::name(column.name), column.type), column.name);
    };
    sql::QueryPtr rows = sql::select(mapped(columns, arriving), sql::subquery(fetched.rows));
    storage::Writer writer(transaction, table.id, "COPY");
    const auto as_rows = [&] {
      return storage::Rows{stored_plan(transaction, rows, plan::new_columns(columns.size())),
                           storage::ids_of(columns)};
    };
    if (query_.watermark_column.empty()) return writer.mirror(as_rows());
    // The rows at the last watermark were read again.
    const sql::QueryPtr stored = sql::select(mapped(columns, stored_value),
                                             sql::table(engine::live_table(table.id), "_stored"),
                                             at_boundary(columns, fetched));
    const Columns older = filtered(columns, [&](const catalog::Column& column) {
      return before.find_column(column.name) != nullptr;
    });
    if (!older.empty() && older.size() < columns.size())
      writer.remove(addresses_of_matches(*stored, rows, older));
    sql::Query difference = *sql::union_all({rows, stored});
    difference.kind = sql::QueryKind::Except;
    rows = sql::share(std::move(difference));
    writer.insert(as_rows());
  }

  /// The condition for the stored rows that the query has given again; null for all of them.
  sql::ExprPtr at_boundary(const Columns& columns, const FetchedRows& fetched) const {
    const size_t index = watermark_index(fetched.columns, query_.watermark_column);
    std::string_view last = query_.watermark;
    std::string buffer;
    if (last.empty() || !fetched.types[index].respell(last, buffer)) return nullptr;
    const sql::ExprPtr own = stored_value(columns[index]);
    return sql::any_of(
        {sql::is_null(own),
         sql::equal(own, sql::cast(fetched.types[index].cast(sql::string(std::string(last))),
                                   columns[index].type))});
  }

  SourceQuery query_{job.statement.option("QUERY"), job.statement.option("WATERMARK")};
};

}  // namespace

FetchedRows fetch_rows(Transaction& transaction, pg::Client& client, const SourceQuery& query,
                       const Widenings& widenings) {
  client.run("BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ");
  FetchedRows fetched{columns_of_query(client, query.text)};
  fetched.types = types_of(fetched.columns, widenings);
  std::string from = fmt::format("FROM (\n{}\n) AS source", without_semicolon(query.text));
  if (!query.watermark_column.empty()) {
    const std::string column = client.quoted_name(
        fetched.columns[watermark_index(fetched.columns, query.watermark_column)].name);
    const bool is_included = query.boundary == SourceQuery::Boundary::Included;
    if (!query.watermark.empty())
      from += fmt::format(" WHERE ({} {} {}{})", column, is_included ? ">=" : ">",
                          client.quoted_text(query.watermark),
                          is_included ? " OR " + column + " IS NULL" : "");
    const pg::Rows highest = client.run(fmt::format(
        "SELECT {0} FROM (SELECT * {1}) AS rows WHERE {0} IS NOT NULL ORDER BY 1 DESC LIMIT 1",
        column, from));
    fetched.watermark = highest.empty() ? query.watermark : highest[0][0];
  }
  const Strings names =
      mapped(fetched.columns, [](const pg::SourceColumn& column) { return column.name; });
  const auto store = [&](const sql::QueryPtr& rows) {
    fetched.rows = sql::select(
        {sql::star()},
        sql::table(
            transaction.store(sql::select({sql::star()}, sql::subquery(rows, "_rows", names)))
                .name));
  };
  while (
      !copy_rows(client, fmt::format("COPY (SELECT * {}) TO STDOUT", from), fetched.types, store)) {
  }
  client.run("COMMIT");
  return fetched;
}

std::unique_ptr<Source> query_source_of(SourceJob job) {
  return std::make_unique<QuerySource>(std::move(job));
}

}  // namespace ingot::ingest
