#include "sql/dialects/snowflake/event_windows.h"

#include <fmt/format.h>

#include <utility>

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/functions.h"
#include "sql/rewrite.h"

namespace ingot::sql::dialects::snowflake {
namespace {

bool is_event(const Expr& node) {
  return is_call(node, "conditional_true_event conditional_change_event") && node.window &&
         !node.window->order.empty() && node.args.size() == 1;
}

// A change is a value that differs from the last one that was not NULL. A LAG or a LEAD in the
// argument has the event's own window.
ExprPtr as_count(const ExprPtr& event) {
  WindowSpec window{event->window->partition, event->window->order};
  ExprPtr condition = substitute(event->args[0], [&](const ExprPtr& node) {
    return is_call(*node, "lag lead") && !node->window ? over(node, window) : nullptr;
  });
  if (is_call(*event, "conditional_change_event")) {
    WindowSpec earlier = window;
    earlier.ignore_nulls = true;
    condition = infix(condition, "<>", over(call("lag", {condition}), earlier));
  }
  window.unit = FrameUnit::Rows;
  return over(call("count", {case_when({condition, integer(1), null()})}), window);
}

bool is_nested_window(const Expr& node) {
  return node.window && std::ranges::any_of(
                            node.args, [](const ExprPtr& arg) { return mentions(arg, is_window); });
}

/// Splits a SELECT in two. The inner one has its rows, its other items, and every value that the
/// nested windows read. The outer one puts those windows in their places.
class WindowSplitter {
 public:
  explicit WindowSplitter(Query query) : inner_(std::move(query)) {}

  Query split() {
    Exprs replacements;
    for (auto& item : inner_.items) {
      const ExprPtr value = with_aliases_expanded(aliased(item, ""));
      if (!mentions(value, is_nested_window)) continue;
      deferred_.push_back(aliased(value, item->alias));
      replacements.push_back(aliased(in_outer(value), item->alias));
      item = aliased(null(), item->alias);
    }
    Query outer{.ctes = std::exchange(inner_.ctes, {}),
                .duplicates = std::exchange(inner_.duplicates, Duplicates::Keep),
                .order = map_ordering(std::exchange(inner_.order, {}),
                                      [&](const ExprPtr& term) { return sort_key(term); }),
                .limit = std::exchange(inner_.limit, nullptr),
                .skip = std::exchange(inner_.skip, nullptr)};
    if (inner_.qualify)
      outer.qualify = in_outer(with_aliases_expanded(std::exchange(inner_.qualify, nullptr)));
    StarOptions options;
    for (const auto& helper : helpers_) options.exclude.push_back({helper->alias});
    outer.items = {share(Expr{.kind = ExprKind::Star,
                              .args = replacements,
                              .star = std::make_shared<const StarOptions>(options)})};
    append(inner_.items, helpers_);
    outer.from = subquery(share(inner_), "_windowed");
    return outer;
  }

 private:
  ExprPtr with_aliases_expanded(const ExprPtr& value) const {
    return substitute(value, [&](const ExprPtr& node) -> ExprPtr {
      const auto is_it = [&](const Expr& other) {
        return other.kind == ExprKind::Name && other.path.size() == 1 &&
               same_name(other.path[0], node->path[0]);
      };
      if (node->kind != ExprKind::Name || node->path.size() != 1) return nullptr;
      const auto item = std::ranges::find_if(deferred_, [&](const ExprPtr& earlier) {
        return same_name(earlier->alias, node->path[0]) && !mentions(earlier, is_it);
      });
      return item == deferred_.end() ? nullptr : aliased(*item, "");
    });
  }

  ExprPtr in_outer(const ExprPtr& value) {
    return substitute(value, [&](const ExprPtr& node) -> ExprPtr {
      const bool is_constant = node->kind == ExprKind::Literal || node->kind == ExprKind::String;
      if (is_constant || mentions(node, is_nested_window)) return nullptr;
      // A unit of time, as in DATEADD(day, ...), is no column.
      if (node->kind == ExprKind::Name &&
          mentions(value, [&](const Expr& call) { return takes_unit(call, node); }))
        return node;
      return name(
          helpers_.emplace_back(aliased(node, fmt::format("_window_{}", helpers_.size())))->alias);
    });
  }

  static bool takes_unit(const Expr& call, const ExprPtr& node) {
    return is_call(call, "dateadd timeadd timestampadd datediff timediff timestampdiff") &&
           !call.args.empty() && call.args[0] == node;
  }

  ExprPtr sort_key(const ExprPtr& term) {
    const bool names_item =
        term->kind == ExprKind::Name && term->path.size() == 1 &&
        find_name(mapped(inner_.items, std::mem_fn(&Expr::alias)), term->path[0]);
    return names_item || is_columns(*term) ? term : in_outer(with_aliases_expanded(term));
  }

  Query inner_;
  /// The items that the outer SELECT computes, as they were written.
  Exprs deferred_;
  Exprs helpers_;
};

class EventRewriter final : public Rewriter {
 public:
  ExprPtr expr(const ExprPtr& node) override {
    const ExprPtr result = Rewriter::expr(node);
    return is_event(*result) ? as_count(result) : result;
  }

  QueryPtr query(const QueryPtr& node) override {
    Query result = *Rewriter::query(node);
    result.items = named_as_written(result.items, node->items);
    const auto is_nested = [](const ExprPtr& value) {
      return value && mentions(value, is_nested_window);
    };
    const bool needs_two =
        std::ranges::any_of(concatenated(result.items, {result.qualify}), is_nested);
    return share(needs_two ? WindowSplitter(std::move(result)).split() : std::move(result));
  }
};

}  // namespace

QueryPtr with_events_counted(const QueryPtr& query) {
  return mentions(query, is_event) ? EventRewriter().query(query) : query;
}

}  // namespace ingot::sql::dialects::snowflake
