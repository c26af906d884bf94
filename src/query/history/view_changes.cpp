#include "query/history/view_changes.h"

#include <fmt/format.h>

#include "base/ranges.h"
#include "delta/change.h"
#include "plan/bind/bind.h"
#include "plan/build.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

using plan::Columns;
using plan::PlanPtr;
using plan::Plans;

bool reads_table(const PlanPtr& root) {
  return plan::any_node(root,
                        [](const plan::Plan& node) { return node.as<plan::Scan>() != nullptr; });
}

/// Whether the node's change follows from the change of one input at a time.
bool is_linear(const plan::Plan& node) {
  if (node.as<plan::SideJoin>() || node.as<plan::Dependent>())
    return std::none_of(node.inputs.begin() + 1, node.inputs.end(), reads_table);
  return node.as<plan::Filter>() || node.as<plan::Project>() || node.as<plan::Expand>() ||
         node.as<plan::InnerJoin>() || node.as<plan::Union>();
}

struct Identified {
  PlanPtr rows;
  Columns identity;
};

Identified identified(const PlanPtr& node);

Identified identified_union(const PlanPtr& node) {
  Plans branches;
  for (const auto& input : node->inputs) {
    const auto [rows, identity] = identified(input);
    const sql::Exprs parts =
        concatenated({sql::integer(std::ssize(branches))}, plan::references(identity));
    branches.push_back(plan::project(
        rows,
        concatenated(plan::unchanged(input->columns),
                     {{plan::new_column(), sql::cast(sql::call("row", parts), Type("VARCHAR"))}})));
  }
  const Columns identity{plan::new_column()};
  return {plan::make(plan::Union{}, branches, concatenated(node->columns, identity)), identity};
}

// Carries the identity of each scanned row up to the node's output.
Identified identified(const PlanPtr& node) {
  if (!reads_table(node)) return {node};
  if (const auto* scan = node->as<plan::Scan>()) {
    const Columns identity{plan::new_column()};
    const plan::Scan wider{scan->table,
                           concatenated(scan->stored_columns, {engine::stored::kIdentity})};
    return {plan::make(wider, {}, concatenated(node->columns, identity)), identity};
  }
  if (!is_linear(*node))
    throw unsupported("it has an aggregate, a window, a limit, an outer join or a subquery");
  if (node->as<plan::Union>()) return identified_union(node);
  Plans inputs;
  Columns identity;
  for (const auto& input : node->inputs) {
    const Identified own = identified(input);
    inputs.push_back(own.rows);
    append(identity, own.identity);
  }
  const auto* project = node->as<plan::Project>();
  if (!project) return {plan::with_inputs(node, inputs), identity};
  const plan::Project wider{concatenated(project->values, plan::references(identity))};
  return {plan::make(wider, inputs, concatenated(node->columns, identity)), identity};
}

/// Derives the rows that a plan has gained or lost between two frontiers.
struct ViewDeriver {
  const catalog::Catalog& catalog;
  const catalog::Frontier& from;
  const catalog::Frontier& to;
  ChangeKind kind;

  /// `sign` compares a weight with zero.
  PlanPtr scanned_change(const PlanPtr& node, const char* sign) const {
    const plan::Scan& scan = *node->as<plan::Scan>();
    ChangeSpan span{from.at(scan.table), to.at(scan.table)};
    if (kind == ChangeKind::AppendOnly) {
      const storage::Reading flagged(
          plan::Scan{scan.table, concatenated(scan.stored_columns, {engine::stored::kIsUpdate})},
          concatenated(node->columns, {plan::new_column()}));
      return plan::keep(inserted_rows(catalog, flagged, span), node->columns);
    }
    // An empty change must still have columns.
    span.to.inserted = std::max(span.to.inserted, span.from.inserted + 1);
    const PlanPtr rows = storage::changes(catalog, {scan, node->columns}, span.from, span.to).rows;
    return plan::keep(plan::filter(rows, {delta::weight_is(sign)}), node->columns);
  }

  PlanPtr before(const PlanPtr& root) const {
    return plan::transform(root, [&](const PlanPtr& node) {
      const auto* scan = node->as<plan::Scan>();
      return scan ? storage::rows_at(catalog, {*scan, node->columns}, from.at(scan->table).version)
                  : node;
    });
  }

  // To an append-only stream, a table only ever gains the rows that are inserted.
  PlanPtr after(const PlanPtr& root) const {
    if (kind == ChangeKind::Net) return ViewDeriver{catalog, to, to, kind}.before(root);
    return plan::transform(root, [&](const PlanPtr& node) {
      return node->as<plan::Scan>()
                 ? plan::combine({before(node), scanned_change(node, ">")}, node->columns)
                 : node;
    });
  }

  // d(A ∪ B) = d(A) ∪ d(B), and d(A ⋈ B) = d(A) ⋈ B + A' ⋈ d(B). Null for a plan that reads no
  // table.
  PlanPtr change(const PlanPtr& node, const char* sign) const {
    if (node->as<plan::Scan>()) return scanned_change(node, sign);
    Plans terms;
    for (size_t changed = 0; changed < node->inputs.size(); ++changed) {
      const PlanPtr own = change(node->inputs[changed], sign);
      if (!own) continue;
      if (node->as<plan::Union>()) {
        terms.push_back(
            plan::renamed(plan::keep(own, node->inputs[changed]->columns), node->columns));
        continue;
      }
      Plans inputs;
      for (const auto& input : node->inputs)
        inputs.push_back(inputs.size() < changed    ? after(input)
                         : inputs.size() == changed ? own
                                                    : before(input));
      terms.push_back(plan::with_inputs(node, inputs));
    }
    return plan::combine(terms, node->columns);
  }
};

}  // namespace

ViewChanges::ViewChanges(Transaction& transaction, const catalog::Object& view,
                         const access::Actor& reader, Offset use) try
    : transaction_(transaction) {
  Environment environment = Environment::of(view.definition);
  environment.reader = reader;
  const Prepared prepared = prepare(
      transaction, sql::parse_query({view.definition.text}, view.definition.dialect), environment);
  if (!prepared.untracked.empty()) throw unsupported(prepared.untracked);
  if (sql::mentions(prepared.query, sql::is_clock)) throw unsupported("it reads the clock");
  if (prepared.tables.empty() || !prepared.streams.empty())
    throw unsupported("it reads a stream, or no table");
  tables_ = prepared.tables;
  fields_ = transaction.connection().describe(prepared.query);
  for (size_t i = 0; i < std::min(fields_.size(), view.view().declared_columns.size()); ++i)
    fields_[i].name = view.view().declared_columns[i].name;
  const PlanPtr root = plan::bind(prepared.query);
  const auto [rows, identity] = identified(root);
  rows_ = plan::keep(rows, concatenated(root->columns, identity));
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Unsupported) throw error.within("in view " + view.name).at(use);
  throw unsupported(
      fmt::format("the changes of the view {} cannot be tracked: {}", view.name, error.message()),
      "Make it a dynamic table, and read the changes of that.", use);
}

sql::QueryPtr ViewChanges::between(const catalog::Frontier& from, const catalog::Frontier& to,
                                   ChangeKind kind) const {
  const ViewDeriver deriver{transaction_.catalog(), from, to, kind};
  const Columns& columns = rows_->columns;
  plan::ColumnTypes types;
  sql::Exprs items;
  for (const auto& [name, type] : fields_) {
    types[columns[items.size()]] = type;
    items.push_back(sql::aliased(sql::column(columns[items.size()]), name));
  }
  const PlanPtr lost = kind == ChangeKind::Net ? deriver.change(rows_, "<") : nullptr;
  const delta::Change change =
      delta::sum({delta::added(deriver.change(rows_, ">")), delta::removed(lost)}, columns);
  return as_snowflake_changes(delta::consolidate(change, types), items,
                              {columns.begin() + std::ssize(fields_), columns.end()}, kind,
                              RowIds::Shown);
}

}  // namespace ingot::query
