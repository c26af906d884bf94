#include "sql/dialects/translate.h"

#include <set>
#include <utility>

#include "base/limits.h"
#include "base/ranges.h"
#include "sql/dialects/handlers.h"
#include "sql/dialects/normal_forms.h"
#include "sql/dialects/query_parts.h"
#include "sql/dialects/using_joins.h"
#include "sql/functions.h"
#include "sql/print.h"
#include "sql/rewrite.h"
#include "sql/token_pass.h"

namespace ingot::sql {
namespace {

using dialects::CallSite;

const dialects::RuleBook& rules_of(Dialect dialect) {
  if (dialect == Dialect::Postgres) return dialects::postgres_rules();
  return dialect == Dialect::Snowflake ? dialects::snowflake_rules() : dialects::singdata_rules();
}

std::string_view rule_name(const Expr& node) {
  switch (node.kind) {
    case ExprKind::Call:
    case ExprKind::Prefix:
    case ExprKind::Infix:
      return node.text.starts_with("IS ") ? "(distinct)" : std::string_view(node.text);
    case ExprKind::Cast:
    case ExprKind::TryCast: return dialects::kCast;
    case ExprKind::Subscript: return dialects::kSubscript;
    case ExprKind::Field: return "(field)";
    case ExprKind::Case: return "(case)";
    case ExprKind::Any: return "(any)";
    case ExprKind::In: return "(in)";
    case ExprKind::Between: return "(between)";
    default: return {};
  }
}

bool makes_json(const Expr& node) {
  const bool is_cast = node.kind == ExprKind::Cast || node.kind == ExprKind::TryCast;
  if (is_cast) return is_one_of(node.text, "JSON JSON[] _variant _array _object _jsonb");
  if (node.kind != ExprKind::Call) return is_infix(node, "->");
  const std::string name = lower(node.text);
  const auto has = [&](const char* part) { return name.find(part) != std::string::npos; };
  return has("json") || has("object") || has("array") ||
         is_call(node, "_key to_variant get_path get list_value");
}

/// One pass of translation: applies the dialect's rules to a query, bottom-up.
class Translator final : public Rewriter {
 public:
  explicit Translator(dialects::Pass pass) : pass_(pass) {}

  bool is_provisional() const { return pass_.is_provisional; }

  QueryPtr translate(const QueryPtr& whole) {
    compares_whole_rows_ = has_group_keys() && dialects::compares_whole_rows(whole);
    return query(whole);
  }

  ExprPtr expr(const ExprPtr& written) override {
    // A caller's probe asks for DuckDB's names of the types, and not for the dialect's TYPEOF.
    if (is_call(*written, duck::kTypeProbe))
      return map_children(written,
                          [&](const ExprPtr& arg) { return with_args(arg, items(arg->args)); });
    const ExprPtr node = dialects::in_normal_form(written, pass_.translation.dialect);
    const int sibling_depth = std::exchange(depth_, 0);
    CallSite site(pass_, node, with_parts(*node, Rewriter::expr(node)));
    const ExprPtr result = translated(site);
    depth_ = std::max(sibling_depth, depth_ + (result != site.node() ? 1 : 0));
    const bool is_key =
        !group_keys_.empty() && group_keys_.contains(pass_.types.id_of(pass_.scope, written));
    return is_key ? dialects::as_group_key(pass_, written, result) : result;
  }

  TablePtr table(const TablePtr& node) override {
    if (node->translated) return node;
    if (node->kind == TableKind::Stored && compares_whole_rows_)
      return dialects::columns_as_group_keys(pass_, node);
    bool& reads_json = pass_.translation.reads_json;
    reads_json = reads_json || (node->function && is_call(*node->function, "flatten"));
    const bool outer = std::exchange(pass_.is_in_pivot, node->pivot != nullptr);
    TableRef result = *Rewriter::table(node);
    pass_.is_in_pivot = outer;
    if (result.function && dialects::is_table_function(*result.function)) {
      CallSite site(pass_, node->function, result.function);
      TableRef rows = *dialects::table_function(site, result);
      rows.sample = node->sample;
      return share(std::move(rows));
    }
    if (result.function && is_call(*result.function, "unnest") &&
        pass_.rules.has_rules_for(dialects::kUnnested)) {
      CallSite site(pass_, dialects::kUnnested, node->function->args, result.function->args);
      result.function = with_args(result.function, site.translated_args());
    }
    if (result.kind == TableKind::Values && pass_.rules.has_rules_for(dialects::kUnifiedColumn))
      result.rows = dialects::unify_rows(pass_, node->rows, std::move(result.rows));
    if (result.kind == TableKind::Values && result.column_aliases.empty()) {
      const std::string prefix = is_singdata() ? "col" : "column";
      for (size_t i = 1; i <= result.rows[0].size(); ++i) {
        result.column_aliases.push_back(prefix + std::to_string(i));
      }
    }
    return share(std::move(result));
  }

  QueryPtr query(const QueryPtr& node) override {
    const Query* outer = std::exchange(pass_.scope, node.get());
    const bool was_in_pivot = std::exchange(pass_.is_in_pivot, false);
    const Exprs keys = grouped_values(*node);
    const auto outer_keys = std::exchange(group_keys_, keys_to_replace(keys));
    Query result = *Rewriter::query(node);
    result.order = in_dialect_order(result.order, node->order, node.get());
    if (pass_.is_probing)
      append(result.group_by, mapped(keys, [&](const ExprPtr& key) {
               return dialects::as_group_key(pass_, key, expr(key));
             }));
    if (has_group_keys() && (node->duplicates == Duplicates::Remove || node->group_by_all))
      result.items = dialects::items_as_group_keys(pass_, node->items, result.items);
    result.items = with_names(result.items, node->items);
    const bool is_branch = outer && (outer->left == node || outer->right == node);
    if (node->kind != QueryKind::Select && !is_branch &&
        pass_.rules.has_rules_for(dialects::kUnifiedColumn))
      result = dialects::unify_branches(pass_, *node, std::move(result));
    group_keys_ = outer_keys;
    pass_.is_in_pivot = was_in_pivot;
    pass_.scope = outer;
    return share(std::move(result));
  }

 private:
  bool is_snowflake() const { return pass_.translation.dialect == Dialect::Snowflake; }
  bool is_singdata() const { return pass_.translation.dialect == Dialect::Singdata; }
  bool has_json_rule(const char* name) const {
    return pass_.translation.reads_json && pass_.rules.has_rules_for(name);
  }
  bool has_group_keys() const { return has_json_rule(dialects::kGroupKey); }

  ExprPtr translated(CallSite& site) const {
    const Expr& written = site.original();
    if (const ExprPtr result = pass_.rules.translate(site, rule_name(written)))
      return result == site.node() ? result : placed(bounded(result, written), written.offset);
    if (!pass_.rules.is_reserved(written)) return site.node();
    const auto refusal = pass_.rules.refusal(site);
    // While types are still being probed, a later pass may yet find a rule.
    if (site.wants_only_type()) return site.placeholder();
    if (refusal) throw Error(*refusal);
    return site.node();
  }

  // Throws if the translation is too large. Many rules repeat their arguments, so nesting them
  // doubles the size at each level.
  ExprPtr bounded(const ExprPtr& result, const Expr& written) const {
    constexpr int kHarmlessDepth = 6;
    size_t terms = 0;
    if (depth_ > kHarmlessDepth &&
        mentions(result, [&](const Expr& /*node*/) { return ++terms > limits::kTranslatedTerms; }))
      throw unsupported(
          limits::exceeded("in DuckDB's SQL this expression", limits::kTranslatedTerms, "term"),
          "Compute its inner part in a subquery, or use the duckdb dialect.", written.offset);
    return result;
  }

  static ExprPtr placed(const ExprPtr& node, Offset offset) {
    Expr copy = *node;
    copy.offset = offset;
    return share(std::move(copy));
  }

  static Exprs with_names(const Exprs& translated, const Exprs& written) {
    Exprs items = named_as_written(translated, written);
    for (size_t i = 0; i < items.size(); ++i) {
      if (items[i]->alias.empty() && written[i]->kind == ExprKind::Name &&
          items[i]->kind != ExprKind::Name)
        items[i] = aliased(items[i], written[i]->path.back());
    }
    return items;
  }

  // The GROUP BY keys that may be rewritten. Every use of a key must be rewritten too, so there are
  // none if a star or a subquery could hide a use.
  Exprs grouped_values(const Query& query) const {
    const auto hides_uses = [](const ExprPtr& part) {
      return mentions(part,
                      [](const Expr& node) { return node.kind == ExprKind::Star || node.query; });
    };
    if (!has_group_keys() || query.group_by.empty() ||
        std::ranges::any_of(concatenated(query.items, {query.having, query.qualify}), hides_uses))
      return {};
    Exprs values = mapped(
        query.group_by, [&](const ExprPtr& term) { return dialects::value_of_term(term, query); });
    std::erase_if(values, [](const ExprPtr& value) {
      return !value || dialects::obvious_type(*value).is_known() || mentions(value, is_aggregate) ||
             mentions(value, is_window);
    });
    return values;
  }

  /// The ids of the JSON keys, which the final pass rewrites. Probing passes learn their types from
  /// extra GROUP BY terms, and so need not rewrite their uses.
  std::set<int> keys_to_replace(const Exprs& keys) {
    std::set<int> ids;
    for (const auto& key : keys) {
      const int id = pass_.types.id_of(pass_.scope, key);
      if (!pass_.is_probing && pass_.types.type_of(id).is_json()) ids.insert(id);
    }
    return ids;
  }

  Ordering in_dialect_order(Ordering order, const Ordering& written, const Query* query = nullptr) {
    for (size_t i = 0; i < order.size(); ++i) {
      OrderTerm& term = order[i];
      if (term.nulls == Nulls::Default &&
          term.direction == (is_singdata() ? Direction::Ascending : Direction::Descending))
        term.nulls = Nulls::First;
      if (!has_json_rule(dialects::kSortKey)) continue;
      const ExprPtr value =
          query ? dialects::value_of_term(written[i].expr, *query) : written[i].expr;
      if (!value) continue;
      CallSite site(pass_, dialects::kSortKey, {value},
                    {value == written[i].expr ? term.expr : expr(value)});
      const ExprPtr unprobed = site.arg(0);
      if (const ExprPtr key = site.translated_args()[0]; key != unprobed) term.expr = key;
    }
    return order;
  }

  /// Applies the rules for a node's subquery, ORDER BY, DISTINCT and PARTITION BY.
  ExprPtr with_parts(const Expr& written, const ExprPtr& node) {
    if (node->kind == ExprKind::Any && pass_.rules.has_rules_for(dialects::kComparedWithRows))
      return dialects::compared_with_rows(pass_, written, node);
    const ExprPtr ordered = with_dialect_order(node, written);
    return has_group_keys() ? dialects::with_group_keys(pass_, written, ordered) : ordered;
  }

  ExprPtr with_dialect_order(const ExprPtr& node, const Expr& written) {
    if (node->order.empty() && !node->window) return node;
    Expr copy = *node;
    // An aggregate with DISTINCT can be ordered only by its exact arguments, so it gets no sort
    // key.
    bool& reads_json = pass_.translation.reads_json;
    const bool did_read_json = std::exchange(
        reads_json, reads_json && !copy.distinct && !is_call(copy, "mode quantile_disc"));
    copy.order = in_dialect_order(copy.order, written.order);
    reads_json = did_read_json;
    if (reads_json && is_snowflake() && is_call(copy, "quantile_disc") && copy.order.size() == 1) {
      CallSite site(pass_, dialects::kSortKey, {written.order[0].expr}, {copy.order[0].expr});
      const bool is_variant = site.type(0).is_json();
      copy.order[0].expr = is_variant ? cast(site.arg(0), Type("DOUBLE")) : site.arg(0);
    }
    if (!copy.window) return share(std::move(copy));
    WindowSpec window = *copy.window;
    window.order = in_dialect_order(window.order, written.window->order);
    if (is_snowflake() && window.has_default_frame() &&
        is_call(copy, "first_value last_value nth_value")) {
      window.unit = FrameUnit::Rows;
      window.end = {BoundKind::UnboundedFollowing};
    }
    return over(share(std::move(copy)), std::move(window));
  }

  dialects::Pass pass_;
  /// The ids of the GROUP BY terms that are replaced wherever the current SELECT uses them.
  std::set<int> group_keys_;
  bool compares_whole_rows_ = false;
  /// The nesting depth of translated calls inside the current expression.
  int depth_ = 0;
};

/// The outcome of the probing passes.
struct Probing {
  /// The last pass's output, and whether it is the translation already.
  QueryPtr query;
  bool is_final = false;
  duck::ProbedTypes probed;
};

Probing learn_types(const QueryPtr& query, dialects::Pass& pass) {
  Translation& translation = pass.translation;
  dialects::OperandTypes& types = pass.types;
  mentions(query, [&](const Expr& node) {
    translation.reads_json = translation.reads_json || makes_json(node);
    pass.has_many_typed_values = pass.has_many_typed_values || is_call(node, "columns");
    types.has_reduction = types.has_reduction || is_call(node, "list_reduce array_reduce reduce");
    return false;
  });
  std::string last_probed;
  Probing result;
  do {
    Translator translator(pass);
    result.query = translator.translate(query);
    result.is_final = !translator.is_provisional();
    if (result.is_final) break;
    // Most types change no translation. If the text is unchanged, the last probe's answer still
    // holds.
    if (const std::string text = print(result.query).text();
        std::exchange(last_probed, text) != text)
      result.probed = translation.typer.probe(result.query);
  } while (types.learn(result.probed));
  return result;
}

/// What the query's own probes report, once the types of its translation have settled.
duck::ProbedTypes probe_translated(const QueryPtr& query, Translation translation) {
  dialects::OperandTypes types;
  dialects::Pass pass{translation, rules_of(translation.dialect), types, true};
  const Probing probing = learn_types(query, pass);
  return probing.is_final ? translation.typer.probe(probing.query) : probing.probed;
}

}  // namespace

QueryPtr translate(const QueryPtr& written, Translation& translation) {
  if (translation.dialect == Dialect::DuckDB) return written;
  const QueryPtr query = dialects::with_sort_terms(dialects::with_join_conditions(
      written, [&](const QueryPtr& probing) { return probe_translated(probing, translation); }));
  dialects::OperandTypes types;
  dialects::Pass pass{translation, rules_of(translation.dialect), types, true};
  const auto [probing, is_final, probed] = learn_types(query, pass);
  if (is_final) return probing;
  pass.is_probing = false;
  QueryPtr translated = Translator(pass).translate(query);
  if (!probed.error) return translated;
  // Throws the user's own error, which reads better without probes in the query.
  translation.typer.describe(translated);
  throw unsupported("the types in this query could not be worked out: " + probed.error->message(),
                    "Use the duckdb dialect for it.");
}

}  // namespace ingot::sql
