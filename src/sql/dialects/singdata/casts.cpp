#include "sql/dialects/singdata/rules.h"
#include "sql/dialects/translate.h"
#include "sql/token_pass.h"
#include "sql/types/typer.h"

namespace ingot::sql::dialects::singdata {
namespace {

ExprPtr cast_as(ExprKind kind, const ExprPtr& value, const Type& type) {
  return share(Expr{kind, type.name(), {aliased(value, "")}});
}

// Casts text, but fails for the spellings that DuckDB accepts and Singdata does not. `is_foreign`
// is the template that tests for those.
ExprPtr read_unless(std::string_view is_foreign, const ExprPtr& text, const Type& type,
                    ExprKind kind) {
  const ExprPtr message =
      expand("'Could not convert string ''' || #1 || ''' to ' || #2", {text, string(type.name())});
  const ExprPtr failed = kind == ExprKind::TryCast ? null() : failure(message);
  return cast_as(kind, case_when({expand(is_foreign, {text}), failed, text}), type);
}

// A date starts with a year of four digits and a dash. DuckDB would skip PM as it skips a zone.
ExprPtr time_in(const ExprPtr& text, const Type& type, ExprKind kind) {
  if (is_plain_time(*text)) return cast_as(kind, text, type);
  return read_unless(type.name() == "TIMESTAMP"
                         ? "(#1 NOT LIKE '____-%' AND ltrim(#1) NOT LIKE '____-%') OR #1 LIKE '%M' "
                           "OR #1 LIKE '% _m'"
                         : "#1 NOT LIKE '____-%' AND ltrim(#1) NOT LIKE '____-%'",
                     text, type, kind);
}

ExprPtr explicit_cast(Site& site) {
  const Type target(site.original().text);
  const Expr& written = *site.original().args[0];
  if (target.is_json() || target.name() == "INTERVAL" ||
      (written.kind == ExprKind::Literal && (target.is_decimal() || target.is_float())))
    return nullptr;
  const Type source = site.type(0);
  if (target.name() == marker::kVariant)
    return call("to_json", {is_instant(source) ? as_text(site.arg(0), source) : site.arg(0)});
  if (!target.name().starts_with(marker::kBoundedText))
    return converted(site.arg(0), source, target, site.original().kind);
  return cut_text(as_text(site.arg(0), source),
                  std::stoll(target.name().substr(target.name().find('(') + 1)));
}

ExprPtr name_type(Site& site) {
  const Type type = site.type(0);
  // The argument stays, as it may be what makes the query an aggregate.
  return expand("CASE WHEN typeof(#1) IS NOT NULL THEN #2 END",
                {site.arg(0), string(type_name(type))});
}

ExprPtr to_text(Site& site) { return text_argument(site, 0); }

constexpr Rule kCastRules[] = {
    handled(kCast, 1, explicit_cast),
    handled("typeof", 1, name_type),
    handled("string", 1, to_text),
    typed("binary", "t", "encode(#1)"),
};

bool is_numeral(const Expr& value) {
  const std::string_view digits = std::string_view(value.text).substr(value.text.starts_with('-'));
  return value.kind == ExprKind::String && digits.find_first_of("0123456789") == 0 &&
         digits.find_first_not_of("0123456789.") == std::string::npos &&
         digits.find('.') == digits.rfind('.');
}

}  // namespace

std::span<const Rule> cast_rules() { return kCastRules; }

bool is_plain_time(const Expr& text) {
  return text.kind == ExprKind::String && text.text.find('-') == 4 &&
         text.text.find_first_not_of("0123456789-:. T") == std::string::npos &&
         text.text.find('-', 10) == std::string::npos;
}

ExprPtr converted(const ExprPtr& value, const Type& from, const Type& to, ExprKind kind) {
  if (to.is_text()) return cast_as(kind, as_text(value, from), to);
  if (from.is_text()) return from_text(value, to, kind);
  if (from.is_json() && !to.is_json() && !to.is_nested()) {
    return to.is_integer()
               ? cast_as(kind,
                         expand(R"(regexp_replace(#1, '^(-?\d+)\.\d*$', '\1'))", {unquoted(value)}),
                         to)
               : cast_as(kind, unquoted(value), to);
  }
  if (from.is_list() && to.is_list() && from != to) {
    const auto element = [&](const ExprPtr& each, const Type& type) {
      return converted(each, type, element_type(to), kind);
    };
    return cast_as(kind, map_elements(value, from, element), to);
  }
  if (from.is_number() && is_instant(to)) return expand("to_timestamp(#1::DOUBLE)", {value});
  if (from.is_timestamp() && to.is_number()) {
    const ExprPtr seconds = expand("epoch(#1::TIMESTAMPTZ)", {value});
    return cast_as(kind, to.is_integer() ? call("floor", {seconds}) : seconds, to);
  }
  const bool truncates = to.is_integer() && (from.is_float() || from.is_decimal());
  return cast_as(kind, truncates ? call("trunc", {value}) : value, to);
}

ExprPtr from_text(const ExprPtr& text, const Type& type, ExprKind cast) {
  if (type.is_integer())
    return cast_as(
        cast, call("_whole_numeral", {aliased(text, ""), boolean(cast == ExprKind::Cast)}), type);
  if (type.is_number()) return cast_as(cast, call("_numeral", {aliased(text, "")}), type);
  if (type.is_date() || type.is_timestamp()) return time_in(text, type, cast);
  if (is_binary(type)) return call("encode", {text});
  return cast_as(cast, same_name(type.name(), "BOOLEAN") ? call("trim", {text}) : text, type);
}

ExprPtr date_in(const ExprPtr& text, ExprKind cast) { return time_in(text, Type("DATE"), cast); }

// Only text with a zone takes the slower conversion through TIMESTAMPTZ.
ExprPtr local_time_in(const ExprPtr& text, ExprKind cast) {
  const Type local("TIMESTAMP");
  if (is_plain_time(*text)) return cast_as(cast, text, local);
  return case_when({expand("regexp_matches(#1, ':.*[-+A-Za-z]')", {text}),
                    sql::cast(time_in(text, Type("TIMESTAMPTZ"), cast), local),
                    time_in(text, local, cast)});
}

ExprPtr number_in(const ExprPtr& text, const Type& type, ExprKind cast) {
  if (is_numeral(*text)) return expand(text->text, {});
  return cast == ExprKind::Cast
             ? sql::cast(text, type)
             : read_unless("contains(#1, '_') OR starts_with(#1, '+')", text, type, cast);
}

ExprPtr convert_argument(Site& site, size_t index, char kind) {
  const Type type = site.type(index);
  ExprPtr value = site.arg(index);
  if (!type.is_known()) {
    const Type guess(kind == 't' ? "VARCHAR" : kind == 'n' ? "DOUBLE" : "DATE");
    return site.is_guessing() ? cast(value, guess) : value;
  }
  if (kind == 't') return type.is_nested() ? nullptr : as_text(value, type);
  if (type.is_null() && kind != 'n') return cast(value, Type(kind == 'd' ? "DATE" : "TIMESTAMP"));
  if (!type.is_text() && !type.is_json())
    return kind == 'd' && !type.is_date() ? cast(value, Type("DATE")) : value;
  const ExprPtr text = as_text(value, type);
  if (kind == 'n') return number_in(text, Type("DOUBLE"), ExprKind::Cast);
  return kind == 'd' ? date_in(text, ExprKind::Cast) : local_time_in(text, ExprKind::Cast);
}

}  // namespace ingot::sql::dialects::singdata
