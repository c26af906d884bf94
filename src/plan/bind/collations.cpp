#include "base/ranges.h"
#include "plan/bind/binder.h"
#include "sql/build.h"

namespace ingot::plan::binding {
namespace {

constexpr std::string_view kCollate = "COLLATE ";

bool is_collated(const ExprPtr& value) {
  return value->kind == sql::ExprKind::Postfix && value->text.starts_with(kCollate);
}

// `collated` is a COLLATE node. Values are equal under its collation just if their results are.
ExprPtr key_under(const sql::Expr& collated, const ExprPtr& operand) {
  static const std::map<std::string, std::string> kFunctions{
      {"nocase", "lower"}, {"noaccent", "strip_accents"}, {"nfc", "nfc_normalize"}};
  ExprPtr value = is_collated(operand) ? operand->args[0] : operand;
  Strings names = split(lower(replace_all(collated.text.substr(kCollate.size()), "\"", "")), '.');
  std::erase_if(names, [](const std::string& name) { return is_one_of(name, "binary c posix"); });
  // DuckDB applies these from the last to the first, and a language after them all.
  std::ranges::reverse(names);
  std::ranges::stable_partition(names,
                                [](const std::string& name) { return kFunctions.contains(name); });
  for (const std::string& name : names)
    value =
        sql::call(kFunctions.contains(name) ? kFunctions.at(name) : "icu_collate_" + name, {value});
  return value;
}

}  // namespace

ExprPtr collated_sort_key(const ExprPtr& term) {
  // A collated number stands for a select item.
  const bool is_value = is_collated(term) && term->args[0]->kind != sql::ExprKind::Literal;
  return is_value ? key_under(*term, term) : term;
}

ExprPtr without_collations(const ExprPtr& node) {
  const bool compares =
      node->kind == sql::ExprKind::In || node->kind == sql::ExprKind::Between ||
      (node->kind == sql::ExprKind::Infix &&
       (is_one_of(node->text, "= <> < <= > >=") || node->text.starts_with("IS ")));
  if (const auto collated = std::ranges::find_if(node->args, is_collated);
      compares && collated != node->args.end()) {
    return sql::with_args(
        node, mapped(node->args, [&](const ExprPtr& arg) { return key_under(**collated, arg); }));
  }
  if (!node->window && node->order.empty()) return node;
  sql::Expr call = *node;
  // These aggregates return a value of their sort key, so the key cannot be replaced.
  if (!sql::is_call(call, "mode quantile_disc quantile_cont"))
    call.order = sql::map_ordering(call.order, collated_sort_key);
  if (!call.window) return sql::share(std::move(call));
  sql::WindowSpec window = *call.window;
  window.partition = mapped(window.partition, collated_sort_key);
  window.order = sql::map_ordering(window.order, collated_sort_key);
  return sql::over(sql::share(std::move(call)), std::move(window));
}

}  // namespace ingot::plan::binding
