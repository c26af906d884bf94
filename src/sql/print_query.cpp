#include <algorithm>

#include "sql/printer.h"

namespace ingot::sql {
namespace {

std::string set_operator(const Query& node) {
  const std::string all = node.duplicates == Duplicates::Keep ? " ALL " : " ";
  if (node.kind == QueryKind::Intersect) return " INTERSECT" + all;
  if (node.kind == QueryKind::Except) return " EXCEPT" + all;
  return " UNION" + all + (node.kind == QueryKind::UnionByName ? "BY NAME " : "");
}

std::string_view join_keyword(JoinKind kind) {
  switch (kind) {
    case JoinKind::Inner: break;
    case JoinKind::Left: return " LEFT JOIN ";
    case JoinKind::Right: return " RIGHT JOIN ";
    case JoinKind::Full: return " FULL JOIN ";
    case JoinKind::Semi: return " SEMI JOIN ";
    case JoinKind::Anti: return " ANTI JOIN ";
  }
  return " JOIN ";
}

std::string_view match_keyword(JoinMatch match) {
  switch (match) {
    case JoinMatch::Condition: break;
    case JoinMatch::Cross: return " CROSS";
    case JoinMatch::Natural: return " NATURAL";
    case JoinMatch::AsOf: return " ASOF";
    case JoinMatch::Positional: return " POSITIONAL";
  }
  return "";
}

}  // namespace

void Printer::nested(const QueryPtr& node) {
  out << "(";
  query(node);
  out << ")";
}

void Printer::query(const QueryPtr& node) {
  with(node->ctes);
  if (node->kind == QueryKind::Select) {
    select(*node);
  } else {
    nested(node->left);
    out << set_operator(*node);
    nested(node->right);
  }
  ordering(node->order);
  clause(" LIMIT ", node->limit);
  if (node->limit_is_percent) out << " %";
  clause(" OFFSET ", node->skip);
}

void Printer::with(const std::vector<Cte>& ctes) {
  if (ctes.empty()) return;
  out << (std::ranges::any_of(ctes, &Cte::recursive) ? "WITH RECURSIVE " : "WITH ");
  list(ctes, [this](const Cte& cte) {
    out << quote_name(cte.name);
    if (!cte.columns.empty()) names(cte.columns);
    if (!cte.recursion_key.empty()) {
      out << " USING KEY (";
      exprs(cte.recursion_key);
      out << ")";
    }
    out << " AS ";
    if (cte.materialization == Materialization::Always) out << "MATERIALIZED ";
    if (cte.materialization == Materialization::Never) out << "NOT MATERIALIZED ";
    nested(cte.query);
  });
  out << " ";
}

void Printer::select(const Query& node) {
  out << (node.duplicates == Duplicates::Remove ? "SELECT DISTINCT " : "SELECT ");
  if (!node.distinct_on.empty()) {
    out << "ON (";
    exprs(node.distinct_on);
    out << ") ";
  }
  items(node.items);
  if (node.from) {
    out << " FROM ";
    table(node.from);
  }
  clause(" WHERE ", node.where);
  group_by(node);
  clause(" HAVING ", node.having);
  clause(" QUALIFY ", node.qualify);
  if (!node.sample.empty()) out << " USING SAMPLE " << node.sample;
}

void Printer::group_by(const Query& node) {
  if (node.group_by_all) {
    out << " GROUP BY ALL";
  } else if (!node.grouping_sets.empty()) {
    out << " GROUP BY GROUPING SETS (";
    list(node.grouping_sets, [&](const std::vector<size_t>& set) {
      out << "(";
      list(set, [&](size_t index) { expr(node.group_by[index]); });
      out << ")";
    });
    out << ")";
  } else if (!node.group_by.empty()) {
    out << " GROUP BY ";
    exprs(node.group_by);
  }
}

void Printer::table(const TablePtr& node) {
  out.mark(node->offset);
  switch (node->kind) {
    case TableKind::Named: path(node->name); break;
    case TableKind::Stored:
    case TableKind::Subquery: nested(node->query); break;
    case TableKind::Function:
      expr(node->function);
      if (node->with_ordinality) out << " WITH ORDINALITY";
      break;
    case TableKind::Values:
      out << "(VALUES ";
      list(node->rows, [this](const Exprs& row) {
        out << "(";
        exprs(row);
        out << ")";
      });
      out << ")";
      break;
    case TableKind::Join: return join(*node);
    case TableKind::Pivot: pivot(*node); break;
    case TableKind::Report:
      out << "(" << node->name.at(0) << " ";
      query(node->query);
      out << ")";
  }
  if (!node->alias.empty()) {
    out << " AS " << quote_name(node->alias);
  } else if (!node->column_aliases.empty()) {
    out << " AS _" << std::to_string(++unnamed_tables_);
  }
  if (!node->column_aliases.empty()) names(node->column_aliases);
  if (!node->sample.empty()) out << " TABLESAMPLE " << node->sample;
}

void Printer::join(const TableRef& node) {
  table(node.left);
  out << match_keyword(node.match) << join_keyword(node.join);
  const bool grouped = node.right->kind == TableKind::Join;
  out << (grouped ? "(" : "");
  table(node.right);
  out << (grouped ? ")" : "");
  clause(" ON ", node.condition);
  if (!node.using_columns.empty()) {
    out << " USING ";
    names(node.using_columns);
  }
}

void Printer::pivot(const TableRef& node) {
  const PivotSpec& spec = *node.pivot;
  const bool unpivot = !spec.value_columns.empty();
  const bool grouped = node.left->kind == TableKind::Join;
  out << (grouped ? "(" : "");
  table(node.left);
  out << (grouped ? ")" : "");
  if (unpivot) {
    out << (spec.include_nulls ? " UNPIVOT INCLUDE NULLS (" : " UNPIVOT (");
    names(spec.value_columns);
  } else {
    out << " PIVOT (";
    items(spec.aggregates);
  }
  out << " FOR";
  for (const auto& axis : spec.axes) {
    out << " ";
    if (unpivot) {
      names(axis.name_columns);
    } else {
      out << "(";
      exprs(axis.columns);
      out << ")";
    }
    out << " IN (";
    list(axis.entries, [this](const PivotEntry& entry) {
      out << (entry.values.size() > 1 ? "(" : "");
      exprs(entry.values);
      out << (entry.values.size() > 1 ? ")" : "");
      if (!entry.alias.empty()) out << " AS " << quote_name(entry.alias);
    });
    out << ")";
  }
  if (!spec.groups.empty()) out << " GROUP BY ";
  list(spec.groups, [this](const std::string& group) { out << quote_name(group); });
  out << ")";
}

}  // namespace ingot::sql
