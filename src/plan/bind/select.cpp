#include "base/ranges.h"
#include "plan/bind/binder.h"
#include "plan/walk.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/print.h"

namespace ingot::plan::binding {
namespace {

using sql::ExprKind;

std::string name_of(const ExprPtr& item) {
  if (!item->alias.empty()) return item->alias;
  return item->kind == ExprKind::Name ? item->path.back() : sql::to_sql(item);
}

/// Binds one SELECT, adding an operator for each clause in SQL's order of evaluation.
class SelectBinder {
 public:
  SelectBinder(Binder& binder, const sql::Query& node, const Scope& outer)
      : binder_(binder), node_(node) {
    if (!node.sample.empty()) throw unsupported("it takes a random sample");
    from_ = node.from ? binder.table(*node.from, outer) : Bound{make(Generate{}, {})};
    plan_ = from_.plan;
    scope_ = {.outer = &outer, .columns = from_.names};
  }

  Bound bind() {
    resolve_clauses();
    if (node_.where)
      plan_ = binder_.where(plan_, resolve(sql::all_of(expanded(sql::conjuncts(node_.where)))));
    if (is_grouped())
      bind_aggregates(binder_, plan_, groups_, node_.grouping_sets,
                      later_values({&having_, &qualify_}));
    plan_ = binder_.where(plan_, having_);
    bind_windows(binder_, plan_, later_values({&qualify_}));
    plan_ = binder_.where(plan_, qualify_);
    bind_unnests(binder_, plan_, later_values({}));
    if (node_.duplicates == sql::Duplicates::Remove)
      distinct_on_.empty() ? distinct() : distinct_on();
    plan_ = binder_.limit(plan_, node_, order_);
    return output();
  }

 private:
  ExprPtr resolve(const ExprPtr& value) { return value ? binder_.resolve(value, scope_) : nullptr; }

  Exprs expanded(const Exprs& items) const {
    Exprs all;
    for (const auto& item : items) append(all, expand_stars(binder_, item, from_));
    return all;
  }

  void resolve_clauses() {
    for (const auto& item : expanded(node_.items)) {
      names_.push_back(name_of(item));
      items_.push_back(resolve(item));
      if (!item->alias.empty()) scope_.aliases.emplace_back(item->alias, items_.back());
    }
    groups_ = node_.group_by_all
                  ? implied_groups()
                  : mapped(node_.group_by, [&](const ExprPtr& key) { return item_or_value(key); });
    if (node_.having) having_ = resolve(with_aliases_first(node_.having));
    qualify_ = resolve(node_.qualify);
    distinct_on_ = mapped(node_.distinct_on, [&](const ExprPtr& key) { return sort_key(key); });
    if (node_.limit || node_.skip || !distinct_on_.empty() || sorts_by_aggregate()) resolve_order();
  }

  bool sorts_by_aggregate() const {
    return std::ranges::any_of(
        node_.order, [](const auto& term) { return sql::mentions(term.expr, sql::is_aggregate); });
  }

  void resolve_order() {
    for (const auto& term : node_.order) {
      const auto key_of = [&](const ExprPtr& key) {
        // COLUMNS means the columns of FROM, even where an item has the same name.
        if (sql::mentions(term.expr, sql::is_columns)) return resolve(collated_sort_key(key));
        if (collated_sort_key(key) == key) return sort_key(key);
        return collated_sort_key(sql::with_args(key, {sort_key(key->args[0])}));
      };
      for (const auto& key :
           is_order_by_all(*term.expr) ? items_ : mapped(expanded({term.expr}), key_of)) {
        order_.push_back({key, term.direction, term.nulls});
      }
    }
  }

  Exprs implied_groups() const {
    return filtered(items_, [](const ExprPtr& item) {
      return !is_constant(item) && !sql::mentions(item, sql::is_aggregate) &&
             !sql::mentions(item, sql::is_window);
    });
  }

  ExprPtr item_or_value(const ExprPtr& key) {
    const auto position = key->kind == ExprKind::Position ? key->id : sql::integer_value(*key);
    return position ? items_.at(*position - 1) : resolve(key);
  }

  ExprPtr aliased_item(const ExprPtr& value) const {
    return value->kind == ExprKind::Name ? scope_.aliased_item(value->path) : nullptr;
  }

  ExprPtr sort_key(const ExprPtr& key) {
    const ExprPtr item = aliased_item(key);
    return item ? item : item_or_value(key);
  }

  // Outside aggregates, a name in HAVING means the select alias, unless the column of that name is
  // a group key.
  ExprPtr with_aliases_first(const ExprPtr& having) {
    const Strings keys = mapped(groups_, sql::to_sql);
    return sql::substitute(having, [&](const ExprPtr& value) -> ExprPtr {
      if (sql::is_aggregate(*value) || value->kind == ExprKind::Lambda) return value;
      const ExprPtr item = aliased_item(value);
      return item && !contains(keys, sql::to_sql(resolve(value))) ? item : nullptr;
    });
  }

  std::vector<ExprPtr*> later_values(std::vector<ExprPtr*> clauses) {
    std::erase_if(clauses, [](const ExprPtr* clause) { return !*clause; });
    for (auto& item : items_) clauses.push_back(&item);
    for (auto& key : distinct_on_) clauses.push_back(&key);
    for (auto& term : order_) clauses.push_back(&term.expr);
    return clauses;
  }

  bool is_grouped() {
    const auto aggregates = [](const ExprPtr* value) {
      return sql::mentions(*value, sql::is_aggregate);
    };
    return !groups_.empty() || !node_.grouping_sets.empty() || having_ ||
           std::ranges::any_of(later_values({&qualify_}), aggregates);
  }

  void distinct() {
    const Exprs written = items_;
    Columns keys;
    for (auto& item : items_) {
      item = sql::column(binder_.as_column(item, plan_));
      if (!contains(keys, item->id)) keys.push_back(item->id);
    }
    const Strings texts = mapped(written, sql::to_sql);
    for (auto& term : order_) {
      const auto found = std::ranges::find(texts, sql::to_sql(term.expr));
      if (found != texts.end()) term.expr = items_[found - texts.begin()];
      if (!reads_only(term.expr, keys))
        throw unsupported("it sorts DISTINCT rows by a value that is not selected");
    }
    plan_ = aggregate(plan_, keys, {});
  }

  void distinct_on() {
    if (order_.empty()) binder_.require_no_inherited_order();
    const Columns partition =
        mapped(distinct_on_, [&](const ExprPtr& key) { return binder_.as_column(key, plan_); });
    for (auto& term : order_) term.expr = binder_.lift(term.expr, plan_);
    plan_ = first_rows(plan_, partition, order_);
  }

  Bound output() {
    NamedColumns names;
    Assignments columns;
    for (size_t i = 0; i < items_.size(); ++i) {
      names.push_back({"", names_[i], new_column()});
      columns.emplace_back(names.back().id, binder_.lift(items_[i], plan_));
    }
    return {project(plan_, columns), names};
  }

  Binder& binder_;
  const sql::Query& node_;
  Bound from_;
  Scope scope_;
  PlanPtr plan_;
  Strings names_;
  Exprs items_;
  Exprs groups_;
  Exprs distinct_on_;
  ExprPtr having_;
  ExprPtr qualify_;
  sql::Ordering order_;
};

}  // namespace

Bound bind_select(Binder& binder, const sql::Query& node, const Scope& scope) {
  return SelectBinder(binder, node, scope).bind();
}

}  // namespace ingot::plan::binding
