#include "base/ranges.h"
#include "duck/functions/variants/json_text.h"
#include "sql/cursor.h"
#include "sql/dialects/postgres/types.h"

// Arrays and JSON.
namespace ingot::sql::dialects::postgres {
namespace {

// Postgres's arrays of several dimensions are not lists of lists.
bool has_one_dimension(Site& site, size_t index) {
  const Type type = site.type(index);
  return !type.is_list() || !element_type(type).is_list();
}

template <size_t kIndex>
ExprPtr if_flat(Site& site) {
  return has_one_dimension(site, kIndex) ? site.node() : nullptr;
}

ExprPtr cardinality(Site& site) {
  return has_one_dimension(site, 0) ? call("len", site.args()) : nullptr;
}

ExprPtr array_bound(Site& site) {
  if (!has_one_dimension(site, 0)) return nullptr;
  return expand(is_call(site.original(), "array_lower")
                    ? "CASE WHEN #2 = 1 AND len(#1) > 0 THEN 1 END"
                    : "CASE WHEN #2 = 1 THEN nullif(len(#1), 0) END",
                site.args());
}

ExprPtr array_as_string(Site& site) {
  const Type element = site.type(0).is_list() ? element_type(site.type(0)) : Type();
  if (!has_one_dimension(site, 0)) return nullptr;
  const ExprPtr texts = each_element(site.arg(0), [&](const ExprPtr& value) {
    return call("coalesce", {output_text(value, element), site.arity() > 2 ? site.arg(2) : null()});
  });
  return expand(
      "CASE WHEN #1 IS NOT NULL AND #2 IS NOT NULL THEN "
      "coalesce(list_reduce(nullif(list_filter(#3, lambda _e: _e IS NOT NULL), []), lambda _a, _b: "
      "_a || #2 || _b), '') END",
      {site.arg(0), site.arg(1), texts});
}

ExprPtr flat_array(Site& site) {
  if (!has_one_dimension(site, 0) && !site.wants_only_type())
    throw unsupported("UNNEST does not take an array of several dimensions", "Use flatten first.",
                      site.original().args[0]->offset);
  return site.arg(0);
}

// A quoted constant beside an array is an array of the same type.
Exprs like_arrays(Site& site) {
  const Type type = site.type(is_untyped(site, 0) ? 1 : 0);
  const auto side = [&](size_t i) {
    return is_untyped(site, i) && type.is_list() ? converted(site, i, type) : site.arg(i);
  };
  return {side(0), side(1)};
}

ExprPtr joined_arrays(Site& site) {
  Exprs sides = like_arrays(site);
  for (size_t i = 0; i < 2; ++i) {
    if (!has_one_dimension(site, i)) return nullptr;
    const bool is_element = !is_untyped(site, i) && !site.type(i).is_list();
    if (is_element && site.type(i).is_known()) sides[i] = call("list_value", {sides[i]});
  }
  return expand("CASE WHEN #1 IS NOT NULL OR #2 IS NOT NULL THEN list_concat(#1, #2) END", sides);
}

// For containment, a NULL element matches nothing.
ExprPtr array_relation(Site& site) {
  const std::string& op = site.original().text;
  const Exprs sides = like_arrays(site);
  if (!has_one_dimension(site, 0) || !has_one_dimension(site, 1)) return nullptr;
  if (op == "&&") return call("list_has_any", sides);
  return expand(
      "CASE WHEN #1 IS NOT NULL THEN list_has_all(#1, #2) AND list_count(#2) = len(#2) END",
      op == "@>" ? sides : Exprs{sides[1], sides[0]});
}

ExprPtr json_from(const ExprPtr& text) { return cast(text, Type("JSON")); }

ExprPtr json_step(Site& site, const std::string& finder, const ExprPtr& step) {
  const ExprPtr found = routine(finder, {site.arg(0), cast(step, Type("VARCHAR"))});
  const std::string& name = site.original().text;
  return name.ends_with(">>") || lower(name).ends_with("_text") ? routine("json_text", {found})
                                                                : json_from(found);
}

ExprPtr json_member(Site& site) {
  const Type step = site.type(1);
  return json_step(site, step.is_integer() ? "json_index" : "json_key", site.arg(1));
}

ExprPtr json_at_path(Site& site) {
  const Exprs args = site.args();
  const bool is_listed = site.original().kind == ExprKind::Call;
  return json_step(
      site, "json_path",
      call("to_json", {is_listed ? call("list_value", {args.begin() + 1, args.end()}) : args[1]}));
}

// DuckDB counts a negative index from the end.
ExprPtr subscript(Site& site) {
  const Type type = site.type(0);
  if (type.is_json() && site.arity() == 2)
    return json_step(site, "json_path", expand("to_json([#1::VARCHAR])", {site.arg(1)}));
  if (!has_one_dimension(site, 0) && site.arity() > 2)
    throw unsupported("an array of several dimensions cannot be sliced", {},
                      site.original().offset);
  if (!type.is_list()) return site.node();
  Exprs args = site.args();
  for (size_t i = 1; i < args.size(); ++i) {
    const bool is_plain = args[i]->kind == ExprKind::Literal && !args[i]->text.starts_with('-');
    if (!is_plain) args[i] = expand("CASE WHEN #1 < 0 THEN 0 ELSE #1 END", {args[i]});
  }
  return with_args(site.node(), args);
}

ExprPtr json_text_of(const ExprPtr& value, const Type& type);

ExprPtr or_json_null(const ExprPtr& text) { return call("coalesce", {text, string("null")}); }

ExprPtr json_text_of_row(const ExprPtr& row, const Type& type) {
  Cursor in({type.name()}, Dialect::DuckDB);
  in.expect("STRUCT (");
  Exprs pieces;
  do {
    const std::string field = in.identifier();
    pieces.push_back(string((pieces.empty() ? "{" : ",") + duck::json_string(field) + ":"));
    pieces.push_back(or_json_null(
        json_text_of(call("struct_extract", {row, string(field)}), Type(in.until({","}).text))));
  } while (in.accept(","));
  pieces.push_back(string("}"));
  return case_when({is_null(row), null(), call("concat", pieces)});
}

ExprPtr json_text_of(const ExprPtr& value, const Type& type) {
  const auto quoted = [](const ExprPtr& text) { return expand("to_json(#1)::VARCHAR", {text}); };
  if (type.is_list()) {
    const ExprPtr elements = each_element(value, [&](const ExprPtr& element) {
      return or_json_null(json_text_of(element, element_type(type)));
    });
    return expand("'[' || array_to_string(#1, ',') || ']'", {elements});
  }
  if (type.name().starts_with("STRUCT(")) return json_text_of_row(value, type);
  if (type.is_float())
    return expand("CASE WHEN isfinite(#1) THEN #2 ELSE to_json(#2)::VARCHAR END",
                  {value, output_text(value, type)});
  if (type.is_timestamp())
    return quoted(expand(
        R"(regexp_replace(regexp_replace(#1, ' ', 'T'), '(:[\d.]+[+-]\d\d)($| )', '\1:00\2'))",
        {output_text(value, type)}));
  if (type.is_number() || type.is_json()) return output_text(value, type);
  const bool is_as_in_duckdb = type.name() == "BOOLEAN" || type.name().starts_with("MAP(") ||
                               type.is_null() || !type.is_known();
  return quoted(is_as_in_duckdb ? value : output_text(value, type));
}

ExprPtr json_argument(Site& site, size_t index) {
  const Type type = site.type(index);
  return json_text_of(site.arg(index), type);
}

ExprPtr built_json(Site& site, const ExprPtr& text) {
  return lower(site.original().text).find("jsonb") == std::string::npos ? json_from(text)
                                                                        : as_jsonb(text);
}

ExprPtr json_of_value(Site& site) { return built_json(site, json_argument(site, 0)); }

ExprPtr json_key(Site& site, size_t index) {
  return expand("coalesce(to_json(#1)::VARCHAR, _fail('a key of a JSON object cannot be NULL'))",
                {converted(site, index, Type("VARCHAR"))});
}

ExprPtr json_container(Site& site) {
  const bool is_object = lower(site.original().text).ends_with("object");
  if (is_object && site.arity() % 2 == 1) throw site.refusal("needs a value for each key");
  Exprs pieces{string(is_object ? "{" : "[")};
  for (size_t i = 0; i < site.arity(); ++i) {
    if (i > 0) pieces.push_back(string(is_object && i % 2 == 1 ? " : " : ", "));
    pieces.push_back(is_object && i % 2 == 0 ? json_key(site, i)
                                             : or_json_null(json_argument(site, i)));
  }
  return built_json(site, call("concat", concatenated(pieces, {string(is_object ? "}" : "]")})));
}

ExprPtr json_aggregate(Site& site) {
  const bool is_object = site.arity() == 2;
  const ExprPtr value = or_json_null(json_argument(site, site.arity() - 1));
  const ExprPtr member =
      is_object ? expand("#1 || ' : ' || #2", {json_key(site, 0), value}) : value;
  return built_json(
      site,
      expand(is_object ? "'{ ' || #1 || ' }'" : "'[' || #1 || ']'",
             {site.renamed(
                 "string_agg",
                 {member, string(!is_object && site.type(0).is_nested() ? ", \n " : ", ")})}));
}

// Gives the members as a list, which the query unnests.
ExprPtr json_members(Site& site) {
  const std::string name = lower(site.original().text);
  if (name.ends_with("keys")) return routine("json_keys", site.args());
  const bool is_array = name.find("array") != std::string::npos;
  const ExprPtr list = routine(is_array ? "json_elements" : "json_values", site.args());
  if (name.ends_with("length")) return call("len", {list});
  return each_element(list, [&](const ExprPtr& json) {
    return name.ends_with("_text") ? routine("json_text", {json}) : json_from(json);
  });
}

ExprPtr refuse_operands(Site& site) {
  if (site.wants_only_type()) return site.arg(0);
  throw unsupported(fmt::format("the operator {} is not supported for JSON", site.original().text),
                    "Cast the value to text.", site.original().offset);
}

// clang-format off
constexpr Rule kCollectionRules[] = {
    handled(kSubscript, kAnyArity, subscript),
    typed("cardinality", "a", cardinality),
    typed("array_length array_lower", "ai", array_bound),
    typed("array_to_string", "at|t", array_as_string),
    typed("|| array_cat", "A*", joined_arrays), typed("|| array_cat", "*A", joined_arrays),
    typed("array_append array_position", "a*", if_flat<0>),
    typed("array_prepend", "*a", if_flat<1>),
    typed("array_remove", "a*", "list_filter(#1, lambda _e: _e IS DISTINCT FROM #2)"),
    typed("@> <@ &&", "A*", array_relation), typed("@> <@ &&", "*A", array_relation),
    typed("generate_subscripts", "ai", [](Site& site) { return integer_value(*site.original().args[1]) == 1 ? site.node() : nullptr; }),
    native("generate_series", "ww"),
    typed("generate_series", "www", "generate_series(#1, #2, CASE WHEN #3 = 0 THEN _fail('step size cannot equal zero') ELSE #3 END)"),
    native("generate_series", "SSv"), native("generate_series", "Ssv"), native("generate_series", "sSv"), native("generate_series", "zzv"),
    handled(kFlat, 1, flat_array),

    typed("~> ->>", "jt", json_member), typed("~> ->>", "jw", json_member),
    typed("~~> ~~>>", "jp", json_at_path),
    typed("json_extract_path jsonb_extract_path json_extract_path_text jsonb_extract_path_text", "jt+", json_at_path),
    typed("~@", "jt", "_pg_json_has(#1, #2)"),
    typed("@>", "jj", "_pg_json_contains(#1, #2)"), typed("<@", "jj", "_pg_json_contains(#2, #1)"),
    typed("||", "Jj", refuse_operands), typed("||", "jJ", refuse_operands),
    typed("json_typeof jsonb_typeof", "j", "_pg_json_typeof(#1)"),
    typed("json_array_length jsonb_array_length json_array_elements jsonb_array_elements json_array_elements_text jsonb_array_elements_text json_object_keys jsonb_object_keys _json_values _json_values_text", "j", json_members),
    typed("to_json to_jsonb row_to_json array_to_json", "*", json_of_value),
    handled("json_build_object jsonb_build_object json_build_array jsonb_build_array", kAnyArity, json_container),
    handled("json_agg jsonb_agg", 1, json_aggregate),
    handled("json_object_agg jsonb_object_agg", 2, json_aggregate),
};
// clang-format on

}  // namespace

std::span<const Rule> collection_rules() { return kCollectionRules; }

}  // namespace ingot::sql::dialects::postgres
