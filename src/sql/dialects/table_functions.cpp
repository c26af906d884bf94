#include "sql/dialects/handlers.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::sql::dialects {
namespace {

// Unnesting lists side by side keeps FLATTEN a map of each input row.
constexpr const char* kFlatten = R"(
  SELECT key,
         CASE WHEN key IS NULL THEN #4 || '[' || index || ']'
              WHEN #4 = '' THEN key ELSE #4 || '.' || key END AS path,
         index, value, this
  FROM (SELECT unnest(CASE WHEN _kind = 'OBJECT' THEN json_keys(this) END) AS key,
               unnest(CASE WHEN _kind = 'ARRAY' THEN range(len(_values)) END) AS index,
               unnest(CASE WHEN #2 AND coalesce(len(_values), 0) = 0 THEN [NULL] ELSE _values END) AS value,
               this
        FROM (SELECT this, _kind, CASE WHEN #3 NOT IN ('BOTH', _kind) THEN NULL
                                       WHEN _kind = 'ARRAY' THEN json_extract(this, '$[*]')
                                       ELSE json_extract(this, '$.*') END AS _values
              FROM (SELECT this, json_type(this) AS _kind FROM (SELECT #1 AS this)))))";

constexpr const char* kSplitToTable = R"(
SELECT unnest(range(1, len(_parts) + 1)) AS index, unnest(_parts) AS value
FROM (SELECT CASE WHEN #2 = '' THEN [#1] ELSE string_split(#1, #2) END AS _parts))";

TablePtr filled(const TableRef& function, const char* body, Exprs args) {
  return subquery(Filler(std::move(args)).query(parse_query({body}, Dialect::DuckDB)),
                  function.alias, function.column_aliases);
}

// `given` has a default for each of `names`, or null for one that is required.
Exprs named_arguments(const TableRef& function, const Strings& names, Exprs given) {
  const std::string title = upper(function.function->text);
  const Exprs& args = function.function->args;
  for (size_t i = 0; i < args.size(); ++i) {
    const size_t slot =
        args[i]->alias.empty() ? i : find_name(names, args[i]->alias).value_or(names.size());
    if (slot >= names.size())
      throw invalid(title + " has no such argument", did_you_mean(args[i]->alias, names),
                    args[i]->offset);
    given[slot] = aliased(args[i], "");
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!given[i]) throw invalid(title + " needs its " + upper(names[i]), {}, function.offset);
  }
  return given;
}

TablePtr flatten(const TableRef& function) {
  const Exprs given =
      named_arguments(function, {"input", "path", "outer", "recursive", "mode"},
                      {nullptr, string(""), boolean(false), boolean(false), string("BOTH")});
  if (given[3]->text != "false" || given[1]->kind != ExprKind::String) {
    throw unsupported("FLATTEN with RECURSIVE or a computed PATH is not supported",
                      "Flatten each level in turn, or use json_tree.", function.offset);
  }
  ExprPtr input = call("to_json", {given[0]});
  if (!given[1]->text.empty()) input = call("json_extract", {input, root_path(given[1]->text)});
  return filled(function, kFlatten, {input, given[2], call("upper", {given[4]}), given[1]});
}

}  // namespace

TablePtr table_function(const TableRef& function) {
  if (is_call(*function.function, "flatten")) return flatten(function);
  if (is_call(*function.function, "split_to_table")) {
    return filled(function, kSplitToTable,
                  named_arguments(function, {"string", "delimiter"}, {nullptr, nullptr}));
  }
  if (!is_call(*function.function, "generator")) return nullptr;
  return filled(function, "SELECT range AS _sequence FROM range(#1)",
                named_arguments(function, {"rowcount"}, {nullptr}));
}

}  // namespace ingot::sql::dialects
