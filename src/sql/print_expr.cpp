#include <algorithm>
#include <cctype>

#include "sql/build.h"
#include "sql/printer.h"
#include "sql/rewrite.h"
#include "sql/types/interval_tags.h"

namespace ingot::sql {
namespace {

// Function names that are special syntax in DuckDB's grammar, so a plain call must quote them.
constexpr std::string_view kSpecialForms =
    "position substring trim overlay extract nullif row left right like ilike glob struct map "
    "array interval time timestamp char bit values default order group in is not and or all any "
    "some cast case end user isnull";

bool is_plain_word(std::string_view name) {
  return !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

// No keyword starts with an underscore, or is one letter and a number.
bool cannot_be_keyword(std::string_view name) {
  return is_plain_word(name) && (name[0] == '_' || parse_integer(name.substr(1)).has_value());
}

// Whether the item needs an alias: DuckDB would name it after its text, interval tag included.
bool shows_tag(const ExprPtr& item) {
  const auto is_star = [](const Expr& node) {
    return node.kind == ExprKind::Star || is_call(node, "columns");
  };
  return mentions(item, makes_interval) && !mentions(item, is_star);
}

}  // namespace

std::string quote_name(std::string_view name) {
  return cannot_be_keyword(name) ? std::string(name) : '"' + replace_all(name, "\"", "\"\"") + '"';
}

std::string quote_string(std::string_view value) {
  std::string quoted = "'" + replace_all(value, "'", "''") + "'";
  if (value.find('\0') == std::string_view::npos) return quoted;
  return "(" + replace_all(quoted, std::string_view("\0", 1), "' || chr(0) || '") + ")";
}

std::string to_sql(const ExprPtr& expr) {
  Printer printer;
  printer.expr(expr);
  return printer.out.text();
}

void Printer::path(const Strings& parts) {
  list(parts, [this](const std::string& part) { out << quote_name(part); }, ".");
}

void Printer::names(const Strings& parts) {
  out << "(";
  list(parts, [this](const std::string& part) { out << quote_name(part); });
  out << ")";
}

void Printer::exprs(const Exprs& nodes) {
  list(nodes, [this](const ExprPtr& node) { expr(node); });
}

void Printer::items(const Exprs& nodes) {
  list(nodes, [this](const ExprPtr& node) {
    expr(node);
    if (!node->alias.empty()) {
      out << " AS " << quote_name(node->alias);
    } else if (intervals_ == Intervals::Tagged && shows_tag(node)) {
      out << " AS " << quote_name(replace_all(to_sql(node), "\"", ""));
    }
  });
}

void Printer::clause(std::string_view keyword, const ExprPtr& node) {
  if (!node) return;
  out << keyword;
  expr(node);
}

void Printer::ordering(const Ordering& terms) {
  if (terms.empty()) return;
  out << " ORDER BY ";
  list(terms, [this](const OrderTerm& term) {
    expr(term.expr);
    if (term.direction == Direction::Descending) out << " DESC";
    if (term.nulls == Nulls::First) out << " NULLS FIRST";
    if (term.nulls == Nulls::Last) out << " NULLS LAST";
  });
}

void Printer::expr(const ExprPtr& node) {
  const size_t start = out.text().size();
  term(intervals_ == Intervals::Tagged ? with_interval_tag(node) : node);
  if (makes_interval(*node)) printed_intervals.insert(out.text().substr(start));
}

void Printer::term(const ExprPtr& node) {
  out.mark(node->offset);
  switch (node->kind) {
    case ExprKind::Literal:
      out << (node->text.starts_with('-') ? "(" + node->text + ")" : node->text);
      return;
    case ExprKind::String: out << quote_string(node->text); return;
    case ExprKind::Name: return path(node->path);
    case ExprKind::Column: out << "c" << std::to_string(node->id); return;
    case ExprKind::Position: out << "#" << std::to_string(node->id); return;
    case ExprKind::Star: return star(*node);
    case ExprKind::Call: return call(*node);
    case ExprKind::Case: return case_of(*node);
    case ExprKind::Subscript: return subscript(*node);
    case ExprKind::Cast:
    case ExprKind::TryCast:
      clause(node->kind == ExprKind::Cast ? "CAST(" : "TRY_CAST(", node->args[0]);
      out << " AS " << node->text << ")";
      return;
    case ExprKind::Field:
      clause("(", node->args[0]);
      out << ")." << quote_name(node->text);
      return;
    case ExprKind::Lambda:
      out << "lambda ";
      list(node->path, [this](const std::string& parameter) { out << quote_name(parameter); });
      return clause(": ", node->args[0]);
    case ExprKind::Exists: out << "EXISTS "; [[fallthrough]];
    case ExprKind::Scalar: return subquery(*node);
    default:
      out << "(";
      operation(*node);
      out << ")";
  }
}

void Printer::subquery(const Expr& node) {
  if (node.query) return nested(node.query);
  out << "(subplan " << std::to_string(node.id) << ")";
}

void Printer::operation(const Expr& node) {
  if (node.kind == ExprKind::Prefix) return clause(node.text + " ", node.args[0]);
  expr(node.args[0]);
  out << " ";
  out.mark(node.offset);
  switch (node.kind) {
    case ExprKind::Postfix: out << node.text; return;
    case ExprKind::Between: clause("BETWEEN ", node.args[1]); return clause(" AND ", node.args[2]);
    case ExprKind::In:
      out << "IN (";
      exprs({node.args.begin() + 1, node.args.end()});
      out << ")";
      return;
    case ExprKind::Any: out << node.text << " ANY "; return subquery(node);
    default:
      // DuckDB would regroup a -> (b ->> c), brackets or not.
      if (node.text == "->" && is_infix(*node.args[1], "->>"))
        return clause("-> ", sql::call("coalesce", {node.args[1]}));
      for (size_t i = 1; i < node.args.size(); ++i) {
        clause((i > 1 ? " " : "") + node.text + " ", node.args[i]);
      }
  }
}

void Printer::star(const Expr& node) {
  path(node.path);
  out << (node.path.empty() ? "*" : ".*");
  if (node.star && !node.star->exclude.empty()) {
    out << " EXCLUDE (";
    list(node.star->exclude, [this](const Strings& column) { path(column); });
    out << ")";
  }
  if (!node.args.empty()) {
    out << " REPLACE (";
    items(node.args);
    out << ")";
  }
  if (node.star && !node.star->rename.empty()) {
    out << " RENAME (";
    list(node.star->rename, [this](const auto& rename) {
      path(rename.first);
      out << " AS " << quote_name(rename.second);
    });
    out << ")";
  }
}

void Printer::call(const Expr& node) {
  path(node.path);
  if (!node.path.empty()) out << ".";
  const bool bare = is_plain_word(node.text) && !is_one_of(node.text, kSpecialForms);
  out << (bare ? node.text : quote_name(node.text)) << (node.distinct ? "(DISTINCT " : "(");
  list(node.args, [this](const ExprPtr& arg) {
    if (!arg->alias.empty()) out << quote_name(arg->alias) << " := ";
    expr(arg);
  });
  ordering(node.order);
  out << (node.window && node.window->ignore_nulls ? " IGNORE NULLS)" : ")");
  if (node.filter) {
    clause(" FILTER (WHERE ", node.filter);
    out << ")";
  }
  if (node.window) window(*node.window);
}

void Printer::window(const WindowSpec& spec) {
  out << (spec.partition.empty() ? " OVER (" : " OVER (PARTITION BY ");
  exprs(spec.partition);
  ordering(spec.order);
  if (!spec.has_default_frame()) {
    out << (spec.unit == FrameUnit::Rows    ? " ROWS"
            : spec.unit == FrameUnit::Range ? " RANGE"
                                            : " GROUPS")
        << " BETWEEN ";
    bound(spec.start);
    out << " AND ";
    bound(spec.end);
    if (!spec.exclude.empty()) out << " EXCLUDE " << spec.exclude;
  }
  out << ")";
}

void Printer::bound(const FrameBound& edge) {
  if (edge.distance) expr(edge.distance);
  switch (edge.kind) {
    case BoundKind::UnboundedPreceding: out << "UNBOUNDED PRECEDING"; return;
    case BoundKind::Preceding: out << " PRECEDING"; return;
    case BoundKind::CurrentRow: out << "CURRENT ROW"; return;
    case BoundKind::Following: out << " FOLLOWING"; return;
    case BoundKind::UnboundedFollowing: out << "UNBOUNDED FOLLOWING"; return;
  }
}

void Printer::case_of(const Expr& node) {
  out << "CASE";
  for (size_t i = 0; i + 1 < node.args.size(); i += 2) {
    clause(" WHEN ", node.args[i]);
    clause(" THEN ", node.args[i + 1]);
  }
  clause(" ELSE ", node.args.back());
  out << " END";
}

void Printer::subscript(const Expr& node) {
  clause("(", node.args[0]);
  out << ")[";
  for (size_t i = 1; i < node.args.size(); ++i) {
    const Expr& edge = *node.args[i];
    // In a slice with a step, an open end is written as a dash.
    const bool dash =
        i == 2 && node.args.size() == 4 && edge.kind == ExprKind::Literal && edge.text.empty();
    clause(i == 1 ? "" : dash ? ":-" : ":", node.args[i]);
  }
  out << "]";
}

}  // namespace ingot::sql
