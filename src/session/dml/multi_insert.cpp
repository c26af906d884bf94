#include <fmt/format.h>

#include "base/ranges.h"
#include "query/write/write.h"
#include "query/write/write_query.h"
#include "session/statements.h"
#include "sql/build.h"
#include "sql/parse.h"

// INSERT ALL and INSERT FIRST.

namespace ingot::session {
namespace {

using Into = sql::MultiInsert::Into;

std::string flag_name(size_t branch) { return fmt::format("_when_{}", branch); }

sql::TablePtr as_source(const sql::QueryPtr& prepared) {
  sql::TableRef rows = *sql::subquery(prepared, "_source");
  rows.translated = true;
  return sql::share(std::move(rows));
}

/// Stores the query's rows once, each with the outcome of every condition, and inserts from those.
class MultiInserter {
 public:
  MultiInserter(Context& context, const sql::MultiInsert& insert)
      : context_(context), insert_(insert) {}

  void run() {
    lock_targets();
    store_source();
    for (const auto& [id, name] : insert_.overwrite ? targets_ : std::map<ObjectId, sql::Name>()) {
      const sql::Write clear{.target = {name}, .action = sql::Delete()};
      query::BoundWrite(context_.transaction, id, clear, environment_).run();
    }
    std::map<ObjectId, int64_t> inserted;
    for (size_t branch = 0; branch < insert_.branches.size(); ++branch) {
      for (const auto& into : insert_.branches[branch].targets) {
        const ObjectId table =
            context_.catalog().get(into.table, Kind::Table, context_.state.path())->id;
        inserted[table] += insert(table, into, applies(branch));
      }
    }
    note_counts(inserted);
  }

 private:
  // Locks are taken by rising id.
  void lock_targets() {
    const storage::CatalogPtr latest = context_.transaction.peek();
    for (const auto& branch : insert_.branches) {
      for (const auto& into : branch.targets)
        targets_[latest->get(into.table, Kind::Table, context_.state.path())->id] = into.table;
    }
    for (const auto& [id, name] : targets_) context_.transaction.lock(id);
    for (const auto& [id, name] : targets_) {
      const ObjectPtr table = context_.lock(name, Kind::Table);
      require_writable(*context_.transaction.peek(), *table, name);
      if (table->kind != Kind::Table)
        throw invalid(name.text() + " is a dynamic table", "Use a plain INSERT.", name.offset);
    }
  }

  void store_source() {
    const query::Prepared source =
        context_.prepare(sql::parse_query(insert_.query, context_.dialect));
    columns_ =
        mapped(context_.connection.describe(sql::select({sql::star()}, as_source(source.query))),
               [](const Field& field) { return sql::name(field.name); });
    environment_.is_given_json = true;
    sql::Exprs items{sql::star()};
    for (const auto& branch : insert_.branches) {
      const sql::ExprPtr condition = branch.condition.empty()
                                         ? sql::boolean(true)
                                         : sql::parse_expr(branch.condition, context_.dialect);
      items.push_back(
          sql::aliased(sql::case_when({condition, sql::boolean(true), sql::boolean(false)}),
                       flag_name(items.size() - 1)));
    }
    const query::Prepared flagged = query::prepare(
        context_.transaction, sql::select(items, as_source(source.query)), environment_);
    stored_ = as_source(
        sql::select({sql::star()}, sql::table(context_.transaction.store(flagged.query).name)));
    query::consume_streams(context_.transaction, source);
  }

  sql::ExprPtr applies(size_t branch) const {
    sql::Exprs conditions{sql::name(flag_name(branch))};
    const bool needs_none_before =
        insert_.stops_at_first || insert_.branches[branch].condition.empty();
    for (size_t earlier = 0; needs_none_before && earlier < branch; ++earlier)
      conditions.push_back(sql::negation(sql::name(flag_name(earlier))));
    return sql::all_of(conditions);
  }

  int64_t insert(ObjectId table, const Into& into, const sql::ExprPtr& condition) {
    const Object& target = context_.catalog().get(table);
    sql::Exprs values = into.values.empty() ? columns_ : sql::Exprs();
    for (const auto& value : into.values) {
      const size_t place = values.size();
      const bool is_default =
          same_name(value.text, "DEFAULT") &&
          place < (into.columns.empty() ? target.visible_columns().size() : into.columns.size());
      values.push_back(!is_default ? sql::parse_expr(value, context_.dialect)
                                   : query::default_of(into.columns.empty()
                                                           ? target.visible_columns()[place]
                                                           : target.column(into.columns[place])));
    }
    const sql::Write write{.target = {into.table},
                           .action = sql::Insert{.columns = into.columns,
                                                 .query = {"", into.table.offset},
                                                 .rows = sql::select(values, stored_, condition)}};
    query::BoundWrite bound(context_.transaction, table, write, environment_);
    context_.warn(bound.prepared().warnings);
    return bound.run().inserted;
  }

  void note_counts(const std::map<ObjectId, int64_t>& inserted) const {
    Table& result = context_.state.counts.emplace(Table{{}, {{}}});
    context_.state.rows_affected = 0;
    for (const auto& [table, rows] : inserted) {
      result.fields.push_back(
          {"number of rows inserted into " + context_.catalog().get(table).name, Type("BIGINT")});
      result.rows[0].emplace_back(std::to_string(rows));
      context_.state.rows_affected += rows;
    }
  }

  Context& context_;
  const sql::MultiInsert& insert_;
  query::Environment environment_ = context_.environment();
  std::map<ObjectId, sql::Name> targets_;
  sql::Exprs columns_;
  sql::TablePtr stored_;
};

}  // namespace

void run(Context& context, const sql::MultiInsert& insert) { MultiInserter(context, insert).run(); }

}  // namespace ingot::session
