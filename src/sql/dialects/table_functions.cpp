#include "base/ranges.h"
#include "sql/dialects/handlers.h"
#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"
#include "sql/parse.h"
#include "sql/rewrite.h"
#include "sql/token_pass.h"

namespace ingot::sql::dialects {
namespace {

// Unnesting lists side by side keeps FLATTEN a per-row operation. In `path`, a key that is not an
// identifier is quoted.
constexpr const char* kFlatten = R"(
  SELECT key,
         CASE WHEN index IS NOT NULL THEN #4 || '[' || index || ']'
              WHEN key IS NULL THEN #4
              WHEN NOT regexp_full_match(key, '[A-Za-z_][A-Za-z0-9_$]*')
                THEN #4 || '[''' || replace(key, '''', '''''') || ''']'
              WHEN #4 = '' THEN key ELSE #4 || '.' || key END AS path,
         index, value, this
  FROM (SELECT unnest(CASE WHEN _values IS NOT NULL THEN _object_keys(this) END) AS key,
               unnest(CASE WHEN _kind = 'ARRAY' THEN range(len(_values)) END) AS index,
               unnest(CASE WHEN #2 AND coalesce(len(_values), 0) = 0 THEN [NULL] ELSE _values END) AS value,
               this
        FROM (SELECT this, _kind, CASE WHEN #3 IN ('BOTH', _kind) THEN _variant_values(this) END AS _values
              FROM (SELECT this, _variant_type(this) AS _kind FROM (SELECT #1 AS this)))))";

// Each call of _variant_tree gives one column of every member at every depth.
constexpr const char* kFlattenAll = R"(
  SELECT unnest(_variant_tree(this, #3, #4, 'key')) AS key,
         unnest(CASE WHEN #2 AND coalesce(len(_paths), 0) = 0 THEN [#4] ELSE _paths END) AS path,
         unnest(_variant_tree(this, #3, #4, 'index'))::BIGINT AS index,
         unnest(_variant_tree(this, #3, #4, 'value'))::JSON AS value,
         coalesce(unnest(_variant_tree(this, #3, #4, 'this'))::JSON, this) AS this
  FROM (SELECT this, _variant_tree(this, #3, #4, 'path') AS _paths FROM (SELECT #1 AS this)))";

constexpr const char* kSplitToTable = R"(
SELECT unnest(range(1, len(_parts) + 1)) AS index, unnest(_parts) AS value
FROM (SELECT #1 AS _parts))";

TablePtr filled(const TableRef& function, const char* body, Exprs args) {
  Query rows = *Filler(std::move(args)).query(parse_query({body}, Dialect::DuckDB));
  Exprs numbers;
  for (const auto& arg : function.function->args) {
    if (arg->alias == marker::kSeq) numbers.push_back(aliased(arg, ""));
  }
  // Several tables' row numbers are hashed to one, as SEQ need only differ between input rows.
  if (numbers.size() > 1) numbers = {infix(call("hash", numbers), ">>", integer(1))};
  if (!numbers.empty())
    rows.items.insert(rows.items.begin(), aliased(cast(numbers[0], Type("BIGINT")), "seq"));
  return subquery(share(std::move(rows)), function.alias, function.column_aliases);
}

/// The index of the argument for each parameter in `names`, of which the first `required` must be
/// given.
std::vector<std::optional<size_t>> argument_places(const Site& site, const Strings& names,
                                                   size_t required) {
  const std::string title = upper(site.original().text);
  const Exprs& args = site.original().args;
  std::vector<std::optional<size_t>> places(names.size());
  for (size_t i = 0; i < args.size() && args[i]->alias != marker::kSeq; ++i) {
    const size_t slot =
        args[i]->alias.empty() ? i : find_name(names, args[i]->alias).value_or(names.size());
    if (slot >= names.size())
      throw invalid(title + " has no such argument", did_you_mean(args[i]->alias, names),
                    args[i]->offset);
    places[slot] = i;
  }
  for (size_t i = 0; i < required; ++i) {
    if (!places[i])
      throw invalid(fmt::format("{} needs its {}", title, upper(names[i])), {},
                    site.original().offset);
  }
  return places;
}

TablePtr flatten(Site& site, const TableRef& function) {
  const auto places = argument_places(site, {"input", "path", "outer", "recursive", "mode"}, 1);
  const auto given = [&](size_t slot, const ExprPtr& otherwise) {
    return places[slot] ? aliased(site.arg(places[slot].value_or(0)), "") : otherwise;
  };
  const ExprPtr path = given(1, string(""));
  const std::string is_recursive = given(3, boolean(false))->text;
  if (!is_one_of(is_recursive, "true false"))
    throw site.refusal("needs TRUE or FALSE for RECURSIVE");
  const ExprPtr mode = given(4, string("BOTH"));
  if (mode->kind != ExprKind::String || !is_one_of(mode->text, "OBJECT ARRAY BOTH"))
    throw site.refusal("takes the MODE 'OBJECT', 'ARRAY' or 'BOTH'");
  ExprPtr input = snowflake::as_variant(snowflake::operand(site, places[0].value_or(0)));
  if (path->kind != ExprKind::String || !path->text.empty())
    input = call("_variant_at", {input, path});
  return filled(function, same_name(is_recursive, "true") ? kFlattenAll : kFlatten,
                {input, given(2, boolean(false)), string(upper(mode->text)), path});
}

}  // namespace

bool is_table_function(const Expr& call) {
  return is_call(call, "flatten split_to_table strtok_split_to_table generator");
}

TablePtr table_function(Site& site, const TableRef& function) {
  if (is_call(site.original(), "flatten")) return flatten(site, function);
  if (is_call(site.original(), "generator")) {
    argument_places(site, {"rowcount"}, 1);
    return filled(function, "SELECT range AS _sequence FROM range(#1)", site.args());
  }
  const bool takes_tokens = is_call(site.original(), "strtok_split_to_table");
  const Exprs texts = mapped(
      argument_places(site, {"string", "delimiter"}, takes_tokens ? 1 : 2), [&](const auto& place) {
        return place ? snowflake::as_text(snowflake::operand(site, *place)) : string(" ");
      });
  return filled(
      function, kSplitToTable,
      {takes_tokens ? call("_tokens", texts) : snowflake::split_text(texts[0], texts[1])});
}

}  // namespace ingot::sql::dialects
