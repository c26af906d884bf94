#include "sql/dialects/snowflake/conversions.h"

#include <regex>

#include "base/ranges.h"
#include "duck/functions/time_formats.h"
#include "sql/dialects/operand_types.h"

namespace ingot::sql::dialects::snowflake {
namespace {

ExprPtr cast_to(const ExprPtr& value, const Type& type, OnFailure on_failure) {
  return on_failure == OnFailure::Fail ? cast(value, type) : try_cast(value, type);
}

bool is_untyped(const Type& type) { return !type.is_known() || type.is_null(); }

const char* default_format(const Type& type) {
  if (is_instant(type)) return "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM";
  return type.is_timestamp() ? "YYYY-MM-DD HH24:MI:SS.FF3" : "HH24:MI:SS";
}

// Whether this is a date or timestamp constant that DuckDB's own cast reads as Snowflake does.
bool is_iso_constant(const Expr& text) {
  constexpr size_t kLongest = 26;
  static const std::regex iso(R"(\d{4}-\d\d-\d\d( ([01]\d|2[0-3]):\d\d:[0-5]\d(\.\d+)?)?)");
  return text.kind == ExprKind::String && text.text.size() <= kLongest &&
         std::regex_match(text.text, iso);
}

bool is_decimal_constant(const Expr& value) {
  const std::string_view digits = std::string_view(value.text).substr(value.text.starts_with('-'));
  return value.kind == ExprKind::String && digits.find_first_of("0123456789") == 0 &&
         digits.find_first_not_of("0123456789.") == std::string::npos &&
         digits.find('.') == digits.rfind('.');
}

// A backslash is never hex, and starts DuckDB's own spelling of a byte.
ExprPtr text_as_binary(const ExprPtr& text, OnFailure on_failure) {
  if (text->kind == ExprKind::String && contains(text->text, '\\'))
    return cast_to(text, Type("BLOB"), on_failure);
  return expand(
      on_failure == OnFailure::Fail ? "unhex(_whole_hex(#1))" : "try(unhex(_whole_hex(#1)))",
      {text});
}

ExprPtr from_text(const ExprPtr& text, const Type& to, OnFailure on_failure) {
  if (to.is_number())
    return cast_to(is_decimal_constant(*text) ? text : call("_numeral", {text}), to, on_failure);
  if (is_day_or_timestamp(to) || to.name() == "TIME")
    return text_as_time(text, string("AUTO"), to, on_failure);
  if (to.name() == "BLOB") return text_as_binary(text, on_failure);
  if (to.name() != "BOOLEAN") return cast_to(text, to, on_failure);
  return cast_to(
      expand("CASE lower(#1) WHEN 'on' THEN 'true' WHEN 'off' THEN 'false' ELSE #1 END", {text}),
      to, on_failure);
}

ExprPtr from_variant(const ExprPtr& variant, const Type& to, OnFailure on_failure) {
  if (to.is_json() || to.is_nested()) return cast_to(variant, to, on_failure);
  if (to.is_number()) return cast_to(call("_variant_numeral", {variant}), to, on_failure);
  const ExprPtr text = call("_variant_text", {variant});
  const ExprPtr type = call("_variant_type", {variant});
  const Operand number{from_variant(variant, Type::decimal({38, 6}), on_failure),
                       Type::decimal({38, 6})};
  const ExprPtr has_fraction = in_list(type, {string("DECIMAL"), string("DOUBLE")});
  if (to.name() == "BOOLEAN") {
    return case_when({any_of({has_fraction, equal(type, string("INTEGER"))}),
                      expand("_variant_operand(#1) <> 0", {variant}),
                      from_text(text, to, on_failure)});
  }
  if (!to.is_timestamp()) return from_text(text, to, on_failure);
  // A number in a variant is an instant, even for a timestamp without a zone.
  return case_when({equal(type, string("INTEGER")),
                    cast(from_text(text, Type(kInstant), on_failure), to), has_fraction,
                    cast(number_as_time(number, integer(0), Type(kInstant)), to),
                    from_text(text, to, on_failure)});
}

// A variant stores a time as text, with more digits only where the default format would lose some.
ExprPtr time_as_variant(const Operand& time) {
  const std::string shown = default_format(time.type);
  const bool has_millis = time.type.is_timestamp();
  const std::string exact = has_millis ? replace_all(shown, "FF3", "FF6") : shown + ".FF6";
  return expand("to_json(CASE microsecond(#1) % #2 WHEN 0 THEN #3 ELSE #4 END)",
                {time.value, integer(has_millis ? 1000 : 1'000'000), as_text(time),
                 time_as_text(time, string(exact))});
}

ExprPtr list_as_variant(const Operand& list) {
  const Type element = element_type(list.type);
  if (element.is_text() || element.is_integer() || element.is_date() || element.is_null() ||
      element.name() == "BOOLEAN")
    return call("to_json", {list.value});
  const ExprPtr parameter = sql::name("_element");
  const ExprPtr text = expand("coalesce(#1::VARCHAR, 'null')", {as_variant({parameter, element})});
  return expand("_parse_json('[' || array_to_string(list_transform(#1, #2), ',') || ']', true)",
                {list.value, share(Expr{ExprKind::Lambda, {}, {text}, parameter->path})});
}

// {'a': x} is Snowflake's constant for an object, which leaves out a NULL.
ExprPtr struct_as_variant(const ExprPtr& value) {
  if (!is_call(*value, "struct_pack")) return expand("_parse_json(to_json(#1), true)", {value});
  Exprs members{string(",")};
  for (const auto& field : value->args) {
    const ExprPtr content = aliased(field, "");
    const bool is_object = is_call(*content, "struct_pack");
    members.push_back(member_text(
        string(field->alias),
        is_object ? struct_as_variant(content) : as_variant({content, obvious_type(*content)})));
  }
  return object_of(call("concat_ws", members));
}

ExprPtr as_number(const Operand& from, const Type& for_text) {
  if (from.type.is_number()) return from.value;
  if (from.type.is_json()) return call("_variant_operand", {from.value});
  return from.type.is_text() ? text_as_number(from, for_text) : nullptr;
}

ExprPtr as_kind(const Operand& from, char kind) {
  const Type& type = from.type;
  const bool is_spelt = type.is_text() || type.is_json();
  switch (kind) {
    case 't': return type.name() == "BLOB" || type.name() == "LAMBDA" ? nullptr : as_text(from);
    case 'n': return as_number(from, Type::decimal({18, 5}));
    case 'f': return type.is_text() ? converted(from, Type("DOUBLE")) : as_number(from, {});
    case 'i':
      if (is_one_of(type.name(), "BIGINT INTEGER SMALLINT TINYINT")) return from.value;
      return is_spelt || type.is_number() ? converted(from, Type("BIGINT")) : nullptr;
    case 'c':
      if (type.name() == "BOOLEAN") return from.value;
      return is_spelt || type.is_number() ? converted(from, Type("BOOLEAN")) : nullptr;
    case 'm':
      if (type.name().starts_with("TIME")) return from.value;
      [[fallthrough]];
    case 'd':
      return is_day_or_timestamp(type) ? from.value
             : is_spelt                ? converted(from, Type("TIMESTAMP"))
                                       : nullptr;
    case 'v': return as_variant(from);
    case 'a': return type.is_json() || type.is_list() ? as_variant(from) : nullptr;
    case 'l':
      return type.is_list()   ? from.value
             : type.is_json() ? call("_array_list", {from.value})
                              : nullptr;
    case 'B': return type.name() == "BLOB" ? from.value : nullptr;
    case 'J': return type.is_json() ? from.value : nullptr;
    case 'L': return type.is_list() ? from.value : nullptr;
    case 'S': return type.is_nested() ? from.value : nullptr;
    case 'I': return type.name() == "INTERVAL" ? from.value : nullptr;
    default: throw internal_error(std::string("no argument is of the kind ") + kind);
  }
}

}  // namespace

Operand operand(Site& site, size_t index) {
  Type type = site.type(index);
  return {aliased(site.arg(index), ""), std::move(type)};
}

ExprPtr as_text(const Operand& from) {
  const auto& [value, type] = from;
  if (type.is_text()) return value;
  if (type.is_json()) return call("_variant_text", {value});
  if (type.is_float())
    return expand(type.name() == "FLOAT" ? "_float_text(#1::VARCHAR::DOUBLE)" : "_float_text(#1)",
                  {value});
  if (type.is_timestamp() || type.name() == "TIME")
    return time_as_text(from, string(default_format(type)));
  if (type.name() == "BLOB") return call("hex", {value});
  if (type.is_nested()) return cast(as_variant(from), Type("VARCHAR"));
  // DuckDB writes .5 for a type that has no whole digits.
  const Digits digits = type.digits().value_or(Digits{1, 0});
  const bool lacks_zero = digits.precision == digits.scale && digits.precision < 38;
  return cast(lacks_zero ? cast(value, Type::decimal({digits.precision + 1, digits.scale})) : value,
              Type("VARCHAR"));
}

ExprPtr as_variant(const Operand& from) {
  const auto& [value, type] = from;
  if (type.is_json()) return value;
  if (type.is_null()) return cast(value, Type("JSON"));
  if (type.is_decimal()) return expand("_parse_json(#1::VARCHAR, false)", {value});
  if (type.is_float()) return expand("_float_variant(#1::DOUBLE)", {value});
  if (type.is_list()) return list_as_variant(from);
  if (type.is_nested()) return struct_as_variant(value);
  if (type.is_timestamp() || type.name() == "TIME") return time_as_variant(from);
  return call("to_json", {type.name() == "BLOB" ? as_text(from) : value});
}

ExprPtr text_as_number(const Operand& text, const Type& type) {
  return is_decimal_constant(*text.value) ? literal(text.value->text) : converted(text, type);
}

ExprPtr converted(const Operand& from, const Type& to, OnFailure on_failure) {
  const auto& [value, type] = from;
  if (is_untyped(type) || type == to) return cast_to(value, to, on_failure);
  if (to.is_text()) return as_text(from);
  if (type.is_text()) return from_text(value, to, on_failure);
  if (type.is_json()) return from_variant(value, to, on_failure);
  if (to.is_json() && (type.is_list() || type.is_decimal())) return as_variant(from);
  if (type.is_number() && to.is_timestamp()) return number_as_time(from, integer(0), to);
  if (type.is_float() && to.is_integer()) return cast_to(call("round", {value}), to, on_failure);
  if (is_instant(type) && to.name() == "TIME")
    return cast_to(cast(value, Type("TIMESTAMP")), to, on_failure);
  return cast_to(value, to, on_failure);
}

ExprPtr time_as_text(const Operand& time, const ExprPtr& format) {
  const ExprPtr value =
      time.type.name() == "TIME" ? expand("DATE '1970-01-01' + #1", {time.value}) : time.value;
  const auto simple =
      format->kind == ExprKind::String ? duck::strftime_format(format->text) : std::nullopt;
  if (simple) return call("strftime", {value, string(*simple)});
  return expand(is_instant(time.type)
                    ? "_format_time(#1::TIMESTAMP, #1, #2)"
                    : "_format_time(#1::TIMESTAMP, timezone('UTC', #1::TIMESTAMP), #2)",
                {value, format});
}

ExprPtr text_as_time(const ExprPtr& text, const ExprPtr& format, const Type& to,
                     OnFailure on_failure) {
  if (same_name(format->text, "AUTO") && to.name() != "TIME" && is_iso_constant(*text))
    return cast_to(text, to, on_failure);
  return cast_to(
      call("_iso_time", {text, format, string(to.name()), boolean(on_failure == OnFailure::Fail)}),
      to, on_failure);
}

ExprPtr number_as_time(const Operand& count, const ExprPtr& scale, const Type& to) {
  const ExprPtr micros =
      count.type.is_integer() && integer_value(*scale) == 0
          ? expand("#1::BIGINT * 1000000", {count.value})
          : expand("((#1::DECIMAL(38,6) * 1000000)::HUGEINT // (10 ** #2)::BIGINT)::BIGINT",
                   {count.value, scale});
  return cast(call(is_instant(to) ? "make_timestamptz" : "make_timestamp", {micros}), to);
}

ExprPtr array_of(const Exprs& variants) {
  const Exprs texts = mapped(variants, [](const ExprPtr& variant) {
    return expand("coalesce(#1::VARCHAR, 'null')", {variant});
  });
  if (texts.empty()) return expand("'[]'::JSON", {});
  return expand("_parse_json('[' || #1 || ']', true)",
                {call("concat_ws", concatenated({string(",")}, texts))});
}

ExprPtr member_text(const ExprPtr& key, const ExprPtr& variant) {
  return expand("to_json(#1::VARCHAR)::VARCHAR || ':' || #2::VARCHAR", {key, variant});
}

ExprPtr object_of(const ExprPtr& members) {
  return expand("_parse_json('{' || coalesce(#1, '') || '}', false)", {members});
}

ExprPtr argument_of_kind(Site& site, size_t index, char kind) {
  static const std::map<char, const char*> types{
      {'t', "VARCHAR"}, {'n', "DOUBLE"},    {'f', "DOUBLE"},   {'i', "BIGINT"},
      {'c', "BOOLEAN"}, {'d', "TIMESTAMP"}, {'m', "TIMESTAMP"}};
  const Operand from = operand(site, index);
  if (!is_untyped(from.type)) return as_kind(from, kind);
  if (kind == 'v' || kind == 'a') return as_variant(from);
  if (kind == 'l') return call("_array_list", {as_variant(from)});
  if (!types.contains(kind)) return nullptr;
  const bool needs_type = from.type.is_null() ? kind != 'n' : site.is_guessing();
  return needs_type ? cast(from.value, Type(types.at(kind))) : from.value;
}

}  // namespace ingot::sql::dialects::snowflake
