#include "base/ranges.h"
#include "engine/spark/translate/expressions.h"
#include "sql/build.h"
#include "sql/types/type_members.h"

// Structs and maps, and the text of nested values.

namespace ingot::engine::spark {
namespace {

std::string struct_with(const Fields& members, const std::function<std::string(size_t)>& value_at) {
  Strings parts;
  for (size_t i = 0; i < members.size(); ++i)
    append(parts, {spark_string(members[i].name), value_at(i)});
  return "named_struct(" + join(parts, ", ") + ")";
}

// Within a nested value, DuckDB quotes a text that could be read as something else.
std::string element_text(const std::string& value, const Type& type, const std::string& time_zone) {
  const std::string text = converted(value, type, Type("VARCHAR"), OnFailure::Raise, time_zone);
  const std::string needs_quotes = spark_string(R"re(\A(?i:null)?\z|\A\s|\s\z|["'(),:=\[\]{}])re");
  const std::string escaped =
      "regexp_replace(t, " + spark_string(R"(['\\])") + ", " + spark_string(R"(\\$0)") + ")";
  const std::string quote = spark_string("'");
  return "coalesce(" +
         (type.is_nested() ? text
                           : with_value(text, "t",
                                        fmt::format("if(t RLIKE {0}, {1} || {2} || {1}, t)",
                                                    needs_quotes, quote, escaped))) +
         ", 'NULL')";
}

std::string nested_text(const std::string& value, const Type& type, const std::string& time_zone) {
  if (type.is_list())
    return "'[' || array_join(transform(" + value + ", n -> " +
           element_text("n", element_type(type), time_zone) + "), ', ') || ']'";
  if (is_map(type)) {
    const Fields entry = entry_of(type);
    return "'{' || array_join(transform(" + value + ", n -> " +
           element_text("n.key", entry[0].type, time_zone) + " || '=' || " +
           element_text("n.value", entry[1].type, time_zone) + "), ', ') || '}'";
  }
  const Strings members = mapped(sql::members_of(type), [&](const Field& member) {
    return spark_string("'" + member.name + "': ") + " || " +
           element_text("n." + member_name(member.name), member.type, time_zone);
  });
  return with_value(value, "n",
                    "if(n IS NULL, NULL, '{' || " + join(members, " || ', ' || ") + " || '}')");
}

}  // namespace

std::string converted_nested(const std::string& value, const Type& from, const Type& to,
                             OnFailure on_failure, const std::string& time_zone) {
  if (to.is_text() && (from.is_list() || is_map(from) || is_struct(from)))
    return nested_text(value, from, time_zone);
  if (from != to && from.is_list() && to.is_list())
    return "transform(" + value + ", n -> " +
           converted("n", element_type(from), element_type(to), on_failure, time_zone) + ")";
  const bool are_maps = is_map(from) && is_map(to);
  if (from == to || !(are_maps || (is_struct(from) && is_struct(to)))) return "";
  const Fields given = are_maps ? entry_of(from) : sql::members_of(from);
  const Fields wanted = are_maps ? entry_of(to) : sql::members_of(to);
  const auto name_of = [](const Field& member) { return lower(member.name); };
  // A cast of its keys could give a map equal ones.
  if (mapped(given, name_of) != mapped(wanted, name_of) ||
      (are_maps && given[0].type != wanted[0].type))
    return "";
  const std::string each = struct_with(wanted, [&](size_t i) {
    return converted("n." + member_name(given[i].name), given[i].type, wanted[i].type, on_failure,
                     time_zone);
  });
  return are_maps ? "transform(" + value + ", n -> " + each + ")"
                  : with_value(value, "n", "if(n IS NULL, NULL, " + each + ")");
}

std::string ExpressionPrinter::folded_nested(const ExprPtr& value, const Type& type) {
  if (is_map(type)) return folded(sql::call("map_entries", {value}));
  const Fields members = sql::members_of(type);
  return struct_with(members, [&](size_t i) {
    return folded(sql::call("struct_extract", {value, sql::string(members[i].name)}));
  });
}

std::string ExpressionPrinter::member(const ExprPtr& value, const std::string& name) {
  if (is_map(type_of(value)))
    return print(sql::call("map_extract_value", {value, sql::string(name)}));
  if (!is_struct(type_of(value)))
    throw refusal("the field " + name + " of " + type_of(value).name());
  return "(" + print(value) + ")." + member_name(name);
}

std::string ExpressionPrinter::nested_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  if (sql::is_call(*value, "struct_pack")) {
    const Fields members = sql::members_of(type_of(value));
    return struct_with(members, [&](size_t i) { return as(args.at(i), members[i].type); });
  }
  if (sql::is_call(*value, "struct_extract") && type_of(args.at(1)).is_text())
    return member(args[0], constant_text(args[1]).value_or(""));
  if (sql::is_call(*value, "map") && args.size() == 2) {
    const Fields entry = entry_of(type_of(value));
    return filled(
        "CASE WHEN #1 IS NULL OR #2 IS NULL THEN NULL WHEN size(array_distinct(array_compact(#1))) "
        "= size(#1) AND size(#1) = size(#2) "
        "THEN zip_with(#1, #2, (k, v) -> named_struct('key', k, 'value', v)) "
        "ELSE raise_error('a map needs one value for each key, and keys that differ and are not "
        "NULL') END",
        {as(args[0], Type(entry[0].type.name() + "[]")),
         as(args[1], Type(entry[1].type.name() + "[]"))});
  }
  if (!sql::is_call(*value,
                    "map_extract_value map_contains map_keys map_values map_entries cardinality") ||
      !is_map(type_of(args.at(0))))
    return "";
  const std::string map = "(" + print(args[0]) + ")";
  if (args.size() == 1)
    return sql::is_call(*value, "cardinality")
               ? "size" + map
               : map + (sql::is_call(*value, "map_keys")     ? ".key"
                        : sql::is_call(*value, "map_values") ? ".value"
                                                             : "");
  const Type key = entry_of(type_of(args[0]))[0].type;
  if (type_of(sql::call("coalesce", {sql::cast(sql::null(), key), sql::aliased(args[1], "")})) !=
      key)
    return "";
  return filled(sql::is_call(*value, "map_contains")
                    ? "array_contains(#1.key, #2)"
                    : "try_element_at(#1.value, nullif(int(array_position(#1.key, #2)), 0))",
                {map, as(args[1], key)});
}

}  // namespace ingot::engine::spark
