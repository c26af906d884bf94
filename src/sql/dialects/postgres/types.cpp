#include "sql/dialects/postgres/types.h"

#include "base/ranges.h"
#include "duck/functions/numeral.h"
#include "duck/functions/postgres/input.h"
#include "sql/dialects/translate.h"
#include "sql/token_pass.h"

namespace ingot::sql::dialects::postgres {
namespace {

constexpr int kDecimalDigits = 38;

bool is_whole(const Type& type) {
  const auto digits = type.digits();
  return type.is_integer() && digits && digits->precision < kDecimalDigits;
}
bool is_instant(const Type& type) { return type.name() == kInstant; }
ExprPtr duckdb_text(const ExprPtr& value) {
  return value->kind == ExprKind::String ? value : cast(value, Type("VARCHAR"));
}

struct Reader {
  const char* type;
  const char* routine;
  std::string (*read)(std::string_view);
};

// A constant is parsed during translation, so that later steps still see a plain constant.
ExprPtr read_by(const Reader& reader, const ExprPtr& text) {
  try {
    if (text->kind == ExprKind::String) return string(reader.read(text->text));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it fails if a row needs it.
  }
  return routine(reader.routine, {text});
}

ExprPtr from_text(const ExprPtr& text, const Type& to) {
  namespace input = duck::postgres;
  static constexpr Reader kReaders[] = {{"BOOLEAN", "read_boolean", input::read_boolean},
                                        {"INTEGER", "read_integer", input::read_integer},
                                        {"DECIMAL", "read_numeric", input::read_numeric},
                                        {"FLOAT", "read_real", input::read_real},
                                        {"DOUBLE", "read_double", input::read_double},
                                        {"DATE", "read_date", input::read_date},
                                        {"TIME", "read_time", input::read_time},
                                        {kInstant, "read_timestamptz", input::read_timestamptz},
                                        {"TIMESTAMP", "read_timestamp", input::read_timestamp},
                                        {"INTERVAL", "read_interval", input::read_interval},
                                        {"JSON", "read_json", input::read_json}};
  if (to.is_list())
    return each_element(routine("read_array", {text}), [&](const ExprPtr& element) {
      return from_text(element, element_type(to));
    });
  if (to.name() == "BLOB") return routine("read_bytea", {text});
  const std::string kind = to.is_integer()                        ? "INTEGER"
                           : to.is_decimal()                      ? "DECIMAL"
                           : to.is_timestamp() && !is_instant(to) ? "TIMESTAMP"
                                                                  : to.name();
  const auto* reader = std::ranges::find(kReaders, kind, &Reader::type);
  return cast(reader == std::end(kReaders) ? text : read_by(*reader, text), to);
}

ExprPtr float_digits(const ExprPtr& value, const Type& type) {
  return routine(type.name() == "FLOAT" ? "real_as_numeric" : "double_as_numeric", {value});
}

// A cast to NUMERIC with no precision. An exact number keeps its digits, and so does a constant.
ExprPtr bare_numeric(const ExprPtr& value, const Type& from) {
  if (const auto digits = from.digits()) return cast(value, Type::decimal(*digits));
  const auto constant =
      value->kind == ExprKind::String ? duck::Numeral::read(trim(value->text)) : std::nullopt;
  if (constant && constant->precision() <= kDecimalDigits)
    return cast(string(constant->text()),
                Type::decimal({std::max(1, constant->precision()), constant->scale()}));
  if (from.is_float()) return as_numeric(float_digits(value, from));
  return as_numeric(routine("read_numeric", {duckdb_text(value)}));
}

std::optional<Type> type_for_letter(char kind) {
  constexpr std::pair<char, const char*> kTypes[] = {
      {'t', "VARCHAR"}, {'b', "BLOB"},      {'o', "BOOLEAN"},  {'w', "INTEGER"},
      {'i', "INTEGER"}, {'r', "FLOAT"},     {'f', "DOUBLE"},   {'d', "DATE"},
      {'m', "TIME"},    {'s', "TIMESTAMP"}, {'z', kInstant},   {'v', "INTERVAL"},
      {'j', "JSON"},    {'a', "VARCHAR[]"}, {'p', "VARCHAR[]"}};
  const auto* found =
      std::ranges::find(kTypes, kind, [](const auto& entry) { return entry.first; });
  return found == std::end(kTypes) ? std::nullopt : std::optional(Type(found->second));
}

bool has_kind(const Type& type, char kind) {
  switch (kind) {
    case 'w': return is_whole(type);
    case 'n': return type.digits() && !is_whole(type);
    case 's': return type.is_timestamp() && !is_instant(type);
    case 'a': return type.is_list();
    default: return type == type_for_letter(kind);
  }
}

// Snowflake's whole numbers are decimals, so one without places serves as an integer.
bool converts_to(const Type& type, char kind) {
  const auto digits = type.digits();
  switch (kind) {
    case 'i': return digits && digits->scale == 0;
    case 'f': return type.is_number();
    case 's': return type.is_date();
    case 'z': return type.is_date() || type.is_timestamp();
    case 't': return type.name().starts_with("ENUM(");
    default: return false;
  }
}

}  // namespace

ExprPtr routine(const std::string& name, const Exprs& args) {
  return call("_pg_" + name, mapped(args, [](const ExprPtr& arg) { return aliased(arg, ""); }));
}

ExprPtr time_zone(const ExprPtr& name) {
  return read_by({"", "read_zone", duck::postgres::read_zone}, name);
}

ExprPtr as_jsonb(const ExprPtr& json) {
  return cast(read_by({"", "read_jsonb", duck::postgres::read_jsonb}, duckdb_text(json)),
              Type("JSON"));
}

ExprPtr as_numeric(const ExprPtr& text, int scale) {
  return cast(text,
              Type::decimal({kUnconstrained.precision, std::max(kUnconstrained.scale, scale)}));
}

// If the value is itself a routine's text, cast to numeric, that text is passed on with all its
// digits.
ExprPtr numeric_text(const ExprPtr& value, const Type& type) {
  if (type != Type::decimal(kUnconstrained)) return duckdb_text(value);
  const bool is_from_text =
      value->kind == ExprKind::Cast && value->text == type.name() &&
      (value->args[0]->kind == ExprKind::String || value->args[0]->text.starts_with("_pg_"));
  return is_from_text ? value->args[0] : routine("trim_scale", {duckdb_text(value)});
}

ExprPtr output_text(const ExprPtr& value, const Type& type) {
  if (type.is_text()) return value;
  if (type.is_list()) {
    if (element_type(type).is_nested())
      throw unsupported("an array of several dimensions cannot be made text", "Use to_json.",
                        value->offset);
    const ExprPtr texts = each_element(
        value, [&](const ExprPtr& element) { return output_text(element, element_type(type)); });
    return routine("show_array", {duckdb_text(call("to_json", {texts}))});
  }
  if (type.is_nested() || type.name().starts_with("TUPLE"))
    throw unsupported("a row cannot be made text in the postgres dialect", "Use to_json.",
                      value->offset);
  if (type.is_decimal()) return routine("read_numeric", {numeric_text(value, type)});
  if (type.is_float())
    return routine(type.name() == "FLOAT" ? "show_real" : "show_double", {value});
  if (is_instant(type))
    return routine(
        "show_moment",
        {routine("with_exact_offset",
                 {duckdb_text(value), expand("coalesce(date_part('timezone', #1), 0)", {value})})});
  if (type.is_date() || type.is_timestamp()) return routine("show_moment", {duckdb_text(value)});
  if (type.name() == "INTERVAL") return routine("show_interval", {value});
  if (type.name() == "BLOB") return expand("'\\x' || lower(hex(#1))", {value});
  return type.name() == "BOOLEAN" ? expand("left(#1::VARCHAR, 1)", {value}) : duckdb_text(value);
}

ExprPtr output_text(Site& site, size_t index) {
  const Type type = site.type(index);
  return output_text(site.arg(index), type);
}

ExprPtr converted(const ExprPtr& value, const Type& from, const Type& to) {
  if (!from.is_known() || from.is_null() || from == to) return cast(value, to);
  if (to.is_text()) return cast(from.name() == "BOOLEAN" ? value : output_text(value, from), to);
  if (from.is_text()) return from_text(value, to);
  if (from.is_list() && to.is_list())
    return each_element(value, [&](const ExprPtr& element) {
      return converted(element, element_type(from), element_type(to));
    });
  if (from.is_json() && to.digits()) return cast(routine("read_numeric", {value}), to);
  if (from.is_float() && to.is_decimal()) return cast(float_digits(value, from), to);
  if (from.is_float() && to.is_integer())
    return cast(call("round_even", {cast(value, Type("DOUBLE")), integer(0)}), to);
  // DuckDB's own cast of a wide decimal is not the nearest float.
  if (const auto digits = from.digits(); from.is_decimal() && to.is_float() && digits &&
                                         digits->precision > std::numeric_limits<double>::digits10)
    return cast(numeric_text(value, from), to);
  if (is_instant(from) && to.name() == "TIME") return cast(cast(value, Type("TIMESTAMP")), to);
  return cast(value, to);
}

ExprPtr converted(Site& site, size_t index, const Type& to) {
  const Type from = site.type(index);
  return converted(site.arg(index), from, to);
}

ExprPtr each_element(const ExprPtr& list, const ExprMap& map) {
  return call("list_transform",
              {aliased(list, ""),
               share(Expr{ExprKind::Lambda, {}, {map(name("_element"))}, {"_element"}})});
}

bool is_untyped(Site& site, size_t index) {
  return site.original().args[index]->kind == ExprKind::String || site.type(index).is_null();
}

ExprPtr convert_argument(Site& site, size_t index, char kind) {
  const bool is_exact = std::isupper(kind) != 0;
  kind = static_cast<char>(std::tolower(kind));
  const Type type = site.type(index);
  ExprPtr value = site.arg(index);
  if (!type.is_known()) return value;
  const std::optional<Type> wanted = type_for_letter(kind);
  if (is_untyped(site, index)) {
    if (is_exact) return nullptr;
    if (kind == 't' && type.is_text()) return value;
    return wanted ? converted(value, type, *wanted) : bare_numeric(value, type);
  }
  if (has_kind(type, kind) || (kind == 'n' && !is_exact && type.digits())) return value;
  return wanted && !is_exact && converts_to(type, kind) ? converted(value, type, *wanted) : nullptr;
}

ExprPtr translate_cast(Site& site) {
  const Type from = site.type(0);
  const std::string& target = site.original().text;
  if (target == kBareNumeric) return bare_numeric(site.arg(0), from);
  if (target == kJsonb) return as_jsonb(site.arg(0));
  if (target.starts_with(marker::kBoundedText) || target.starts_with(kPaddedText)) {
    const int length = std::stoi(target.substr(target.find('(') + 1));
    const ExprPtr whole = converted(site, 0, Type("VARCHAR"));
    const ExprPtr text = length == 0 ? whole : cut_text(whole, length);
    return target.starts_with(kPaddedText) ? call("rtrim", {text, string(" ")}) : text;
  }
  if (site.original().kind == ExprKind::TryCast) return site.node();
  const ExprPtr result = converted(site, 0, Type(target));
  return is_one_of(target, "TIMESTAMP_S TIMESTAMP_MS TIMESTAMP(0) TIMESTAMP(3)")
             ? cast(result, Type("TIMESTAMP"))
             : result;
}

}  // namespace ingot::sql::dialects::postgres
