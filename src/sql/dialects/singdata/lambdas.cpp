#include "sql/dialects/singdata/rules.h"

namespace ingot::sql::dialects::singdata {
namespace {

// The second parameter of the lambda counts from 0.
ExprPtr with_lambda(Site& site) {
  const ExprPtr lambda = site.arg(1);
  if (lambda->kind != ExprKind::Lambda) throw site.refusal("needs a lambda, such as x -> x + 1");
  const ExprPtr body = substitute(lambda->args[0], [&](const ExprPtr& node) -> ExprPtr {
    const bool is_index = lambda->path.size() == 2 && node->kind == ExprKind::Name &&
                          same_name(join(node->path, "."), lambda->path[1]);
    return is_index ? infix(aliased(node, ""), "-", integer(1)) : nullptr;
  });
  return call("list_" + lower(site.original().text), {site.arg(0), with_args(lambda, {body})});
}

// A call whose third argument is not a lambda is DuckDB's form.
ExprPtr fold_elements(Site& site) {
  if (site.arg(2)->kind != ExprKind::Lambda) return nullptr;
  return call("list_reduce", {site.arg(0), site.arg(2), site.arg(1)});
}

template <size_t Parameters>
ExprPtr require_lambda(Site& site) {
  const ExprPtr lambda = site.args().back();
  if (lambda->kind == ExprKind::Lambda && lambda->path.size() == Parameters) return nullptr;
  throw site.refusal("needs a lambda with " + counted(Parameters, "parameter"));
}

// clang-format off
constexpr Rule kLambdaRules[] = {
    handled("filter transform", 2, with_lambda),
    handled("array_aggregate", 3, fold_elements),

    handled("forall array_sort_by_key", 2, require_lambda<1>),
    handled("map_filter transform_keys transform_values", 2, require_lambda<2>),
    handled("zip_with", 3, require_lambda<2>),
    handled("map_zip_with", 3, require_lambda<3>),
    // Unlike Spark's, this gives NULL for an empty array.
    {"forall", 2, "invoke(lambda _t: CASE WHEN list_contains(_t, false) THEN false WHEN list_count(_t) = nullif(len(_t), 0) THEN true END, "
                  "list_transform(#1, #2))"},
    // The position keeps elements with equal keys in their order.
    {"array_sort_by_key", 2, "list_select(#1, list_transform(list_sort(list_transform(list_transform(#1, #2), lambda _k, _i: {'k': _k, 'i': _i})), "
                             "lambda _e: _e['i']))"},
    {"zip_with", 3, "CASE WHEN #1 IS NOT NULL AND #2 IS NOT NULL THEN list_transform(list_zip(#1, #2), lambda _e: invoke(#3, _e[1], _e[2])) END"},
    {"map_filter", 2, "map_from_entries(list_filter(map_entries(#1), lambda _e: invoke(#2, _e['key'], _e['value'])))"},
    {"transform_keys", 2, "map(list_transform(map_entries(#1), lambda _e: invoke(#2, _e['key'], _e['value'])), map_values(#1))"},
    {"transform_values", 2, "map(map_keys(#1), list_transform(map_entries(#1), lambda _e: invoke(#2, _e['key'], _e['value'])))"},
    {"map_zip_with", 3, "invoke(lambda _a, _b: CASE WHEN _a IS NOT NULL AND _b IS NOT NULL THEN map_from_entries(list_transform(map_keys(map_concat(_a, _b)), "
                        "lambda _k: {'key': _k, 'value': invoke(#3, _k, _a[_k], _b[_k])})) END, #1, #2)"},
};
// clang-format on

}  // namespace

std::span<const Rule> lambda_rules() { return kLambdaRules; }

}  // namespace ingot::sql::dialects::singdata
