#include "query/postgres/source_constants.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

using SourceColumns = std::vector<SourceColumn>;

Strings constants_in(const sql::Expr& value, const SourceColumns& inputs) {
  if (value.kind == sql::ExprKind::Literal || value.kind == sql::ExprKind::String)
    return {value.text};
  Strings constants;
  for (const auto& input : inputs) {
    if (value.kind == sql::ExprKind::Name && same_name(input.name, value.path.back()))
      append(constants, input.constants);
  }
  if (sql::is_call(value, "round trunc floor ceil ceiling")) return constants;
  for (const auto& arg : value.args) append(constants, constants_in(*arg, inputs));
  return constants;
}

SourceColumns with_column_names(SourceColumns columns, const Strings& names) {
  for (size_t i = 0; i < std::min(columns.size(), names.size()); ++i) columns[i].name = names[i];
  return columns;
}

SourceColumns constants_of_query(const sql::Query& query, const std::vector<sql::Cte>& outer) {
  const std::vector<sql::Cte> ctes = concatenated(outer, query.ctes);
  SourceColumns columns;
  if (query.kind != sql::QueryKind::Select) {
    columns = constants_of_query(*query.left, ctes);
    const SourceColumns others = constants_of_query(*query.right, ctes);
    for (size_t i = 0; i < std::min(columns.size(), others.size()); ++i)
      append(columns[i].constants, others[i].constants);
    return columns;
  }
  const SourceColumns inputs = query.from ? source_constants(*query.from, ctes) : SourceColumns();
  for (const auto& item : query.items) {
    if (item->kind == sql::ExprKind::Star) {
      append(columns, inputs);
    } else {
      const bool is_column = item->alias.empty() && item->kind == sql::ExprKind::Name;
      columns.push_back({is_column ? item->path.back() : item->alias, constants_in(*item, inputs)});
    }
  }
  return columns;
}

SourceColumns constants_of_rows(const std::vector<sql::Exprs>& rows) {
  SourceColumns columns;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (i == columns.size()) columns.push_back({"column" + std::to_string(i + 1)});
      append(columns[i].constants, constants_in(*row[i], {}));
    }
  }
  return columns;
}

// A CTE sees only those before it.
SourceColumns constants_of_cte(const Strings& name, std::vector<sql::Cte> ctes) {
  while (name.size() == 1 && !ctes.empty()) {
    const sql::Cte last = ctes.back();
    ctes.pop_back();
    if (same_name(last.name, name[0]))
      return with_column_names(constants_of_query(*last.query, ctes), last.columns);
  }
  return {};
}

}  // namespace

SourceColumns source_constants(const sql::TableRef& from, const std::vector<sql::Cte>& ctes) {
  if (from.kind == sql::TableKind::Join)
    return concatenated(source_constants(*from.left, ctes), source_constants(*from.right, ctes));
  return with_column_names(from.query           ? constants_of_query(*from.query, ctes)
                           : !from.rows.empty() ? constants_of_rows(from.rows)
                                                : constants_of_cte(from.name, ctes),
                           from.column_aliases);
}

}  // namespace ingot::query
