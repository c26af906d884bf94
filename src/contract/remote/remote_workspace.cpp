#include "contract/remote/remote_workspace.h"

#include "base/ranges.h"
#include "contract/run/widening.h"
#include "query/resolver.h"
#include "query/scoped_rewriter.h"

namespace ingot::contract {
namespace {

/// Replaces each table's name in a query with that table's rows in the cloud warehouse.
class TableFinder final : public query::ScopedRewriter {
 public:
  explicit TableFinder(RemoteWorkspace& workspace) : workspace_(workspace) {}

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->translated) return node;
    if (node->kind != sql::TableKind::Named || is_cte(node->name))
      return ScopedRewriter::table(node);
    sql::TableRef rows = *workspace_.table_named(join(node->name, "."));
    rows.alias = node->alias.empty() ? node->name.back() : node->alias;
    rows.column_aliases = node->column_aliases;
    return sql::share(std::move(rows));
  }

 private:
  RemoteWorkspace& workspace_;
};

ExprPtr checked_cast(const Field& field, const Type& to) {
  const ExprPtr value = sql::name(field.name);
  const Type& from = field.type;
  if (from.is_list() && !to.is_list() && to.is_text()) return as_text(value, from);
  if (from.is_text() && to.is_list()) return sql::cast(sql::cast(value, Type("JSON")), to);
  // A warehouse has only one float type.
  const bool is_safe =
      to.widens(from) ? !to.is_float() || from.is_float()
                      : (from.is_float() && to.is_float()) || from.is_nested() || to.is_nested();
  const ExprPtr is_changed = is_safe ? nullptr : is_changed_by_cast(value, from, to);
  if (!is_changed) return from == to ? value : sql::cast(value, to);
  const ExprPtr message =
      sql::call("concat", {sql::string(fmt::format("as {}, the column {} would not keep the value ",
                                                   to.name(), field.name)),
                           value});
  return sql::case_when({is_changed, sql::failure(message), sql::cast(value, to)});
}

}  // namespace

sql::TablePtr as_prepared_table(const QueryPtr& rows, const std::string& alias) {
  return sql::share(query::translated_table(rows, alias));
}

sql::TablePtr RemoteWorkspace::table_named(const std::string& written) {
  const Strings name = session.dialect().table_name(written);
  if (!tables_.contains(name)) {
    const auto table = session.find(name);
    if (!table)
      throw invalid(fmt::format("{} has no table {}", session.dialect().name(),
                                join(session.whole_name(name), ".")),
                    "Check its name, and that this login may read it.");
    tables_[name] = table->rows();
  }
  return as_prepared_table(tables_.at(name));
}

QueryPtr RemoteWorkspace::prepared(const QueryPtr& query) {
  return query::prepare(transaction_, TableFinder(*this).query(query),
                        {.dialect = sql::Dialect::DuckDB, .now = now_})
      .query;
}

std::vector<duck::Row> RemoteWorkspace::rows_of(const QueryPtr& query) {
  const Exprs texts = mapped(describe(query), [](const Field& field) {
    return sql::cast(sql::name(field.name), Type("VARCHAR"));
  });
  return transaction_.run(sql::select(texts, sql::subquery(session.fetch(query)))).all_rows();
}

std::vector<int64_t> RemoteWorkspace::counts(const QueryPtr& query) {
  const std::vector<duck::Row> rows = rows_of(query);
  return mapped(rows.empty() ? duck::Row(describe(query).size()) : rows[0],
                [](const duck::Cell& cell) { return duck::as_integer(cell); });
}

QueryPtr RemoteWorkspace::losslessly_cast(const QueryPtr& rows, const Fields& wanted) {
  return sql::select(
      mapped(describe(rows),
             [&](const Field& field) {
               const Field* target = namesake_in(wanted, field);
               return sql::aliased(
                   checked_cast(field, target ? target->type.storable() : field.type), field.name);
             }),
      sql::subquery(rows));
}

QueryPtr RemoteWorkspace::lossless_union(const QueryPtr& first, const QueryPtr& second) {
  const Fields common = describe(union_by_name(first, second));
  return union_by_name(losslessly_cast(first, common), losslessly_cast(second, common));
}

}  // namespace ingot::contract
