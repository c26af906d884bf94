#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"
#include "sql/dialects/translate.h"
#include "sql/token_pass.h"
#include "sql/types/type_names.h"

// Casts, and the TO_ functions.
namespace ingot::sql::dialects::snowflake {
namespace {

OnFailure on_failure_of(const Site& site) {
  const bool tries =
      site.original().kind == ExprKind::TryCast || lower(site.original().text).starts_with("try_");
  return tries ? OnFailure::Null : OnFailure::Fail;
}

void warn_of_lost_offset(Site& site, const Operand& from) {
  if (from.type.is_text() || from.type.is_json()) site.warn(kOffsetIsLost);
}

ExprPtr with_fraction_digits(const ExprPtr& time, const Type& type, int64_t digits) {
  if (digits >= 6) return time;
  if (type.is_timestamp() && digits % 3 == 0)
    return call("date_trunc", {string(digits == 0 ? "second" : "millisecond"), time});
  return expand("#1 - to_microseconds(microsecond(#1) % #2)",
                {time, literal("1" + std::string(6 - digits, '0'))});
}

/// `marked` is a marker type from the token pass, such as `_varchar(10)`.
ExprPtr cast_to_marked(Site& site, const Operand& from, const std::string& marked) {
  const size_t open = std::min(marked.find('('), marked.size());
  const std::string name = marked.substr(0, open);
  const int64_t size = open < marked.size() ? std::stoll(marked.substr(open + 1)) : 6;
  if (name == marker::kVariant) return as_variant(from);
  if (name == marker::kArray) return call("_variant_array", {as_variant(from)});
  if (name == marker::kObject) return call("_variant_object", {as_variant(from)});
  if (name == marker::kBlob) return share(Expr{site.original().kind, "BLOB", {from.value}});
  if (name == marker::kBoundedText) {
    return on_failure_of(site) == OnFailure::Fail
               ? bounded_text(as_text(from), size)
               : expand("CASE WHEN length(#1) <= #2 THEN #1 END", {as_text(from), integer(size)});
  }
  if (name == marker::kTimestampTz) warn_of_lost_offset(site, from);
  const Type type(name == marker::kTime        ? "TIME"
                  : name == marker::kTimestamp ? "TIMESTAMP"
                                               : kInstant);
  return with_fraction_digits(converted(from, type, on_failure_of(site)), type, size);
}

ExprPtr binary_as_text(const Site& site, const ExprPtr& bytes) {
  const std::string format = site.constant_text(1, "format");
  if (!is_one_of(format, "HEX BASE64 UTF-8 UTF8"))
    throw site.refusal("takes 'HEX', 'BASE64' or 'UTF-8'");
  return call(same_name(format, "HEX")      ? "hex"
              : same_name(format, "BASE64") ? "to_base64"
                                            : "decode",
              {bytes});
}

Type time_type_of(const std::string& function) {
  if (function.ends_with("date")) return Type("DATE");
  if (function.ends_with("time")) return Type("TIME");
  return Type(function.ends_with("_tz") || function.ends_with("_ltz") ? kInstant : "TIMESTAMP");
}

}  // namespace

ExprPtr cast_value(Site& site) {
  const std::string& target = site.original().text;
  if (target == marker::kPlainText) return cast(site.arg(0), Type("VARCHAR"));
  const Operand from = operand(site, 0);
  if (target.starts_with('_')) return cast_to_marked(site, from, target);
  return converted(from, Type(target == "TIMESTAMPTZ" ? kInstant : target), on_failure_of(site));
}

ExprPtr to_char(Site& site) {
  const Operand from = operand(site, 0);
  if (site.arity() == 1) return as_text(from);
  if (from.type.name() == "BLOB") return binary_as_text(site, from.value);
  if (from.type.is_number())
    return expand("_format_number(#1::VARCHAR, #2)", {from.value, site.arg(1)});
  if (is_day_or_timestamp(from.type) || from.type.name() == "TIME")
    return time_as_text(from, site.arg(1));
  ExprPtr time = time_as_text({converted(from, Type("TIMESTAMP")), Type("TIMESTAMP")}, site.arg(1));
  if (!from.type.is_json()) return time;
  return expand(
      "CASE WHEN _variant_type(#1) IN ('INTEGER', 'DECIMAL', 'DOUBLE') "
      "THEN _format_number(#1::VARCHAR, #2) ELSE #3 END",
      {from.value, site.arg(1), time});
}

ExprPtr to_numeric(Site& site) {
  Operand from = operand(site, 0);
  const bool has_format = site.arity() > 1 && !integer_value(*site.original().args[1]);
  if (has_format) {
    const ExprPtr must_fit = boolean(on_failure_of(site) == OnFailure::Fail);
    const Operand format = operand(site, 1);
    if (format.type.is_number()) throw site.refusal("needs a constant precision and scale");
    // The function gives a plain numeral, which DuckDB's cast reads.
    from = {call("_numeral_in_format", {as_text(from), as_text(format), must_fit}), Type()};
  }
  if (lower(site.original().text).ends_with("double"))
    return converted(from, Type("DOUBLE"), on_failure_of(site));
  std::vector<int> sizes;
  for (size_t i = has_format ? 2 : 1; i < site.arity(); ++i) {
    const auto size = integer_value(*site.original().args[i]);
    if (!size || *size < 0 || *size > 38 || sizes.size() == 2)
      throw site.refusal("needs a constant precision and scale, up to 38");
    sizes.push_back(static_cast<int>(*size));
  }
  return converted(from,
                   Type::decimal({sizes.empty() ? 38 : sizes[0], sizes.size() < 2 ? 0 : sizes[1]}),
                   on_failure_of(site));
}

ExprPtr to_time_type(Site& site) {
  const std::string function = lower(site.original().text);
  const Type type = time_type_of(function);
  const Operand from = operand(site, 0);
  if (function.ends_with("_tz")) warn_of_lost_offset(site, from);
  if (from.type.is_number())
    return number_as_time(from, site.arity() > 1 ? site.arg(1) : integer(0), type);
  if (site.arity() == 1 || is_day_or_timestamp(from.type))
    return converted(from, type, on_failure_of(site));
  const Operand second = operand(site, 1);
  if (!second.type.is_number())
    return text_as_time(as_text(from), as_text(second), type, on_failure_of(site));
  const Type exact = Type::decimal({38, 6});
  return number_as_time({converted(from, exact, on_failure_of(site)), exact}, second.value, type);
}

ExprPtr to_binary(Site& site) {
  const Operand from = operand(site, 0);
  const std::string format = site.arity() > 1 ? site.constant_text(1, "format") : "HEX";
  if (same_name(format, "HEX") || from.type.name() == "BLOB")
    return converted(from.type.is_number() ? Operand{as_text(from), Type("VARCHAR")} : from,
                     Type("BLOB"), on_failure_of(site));
  if (!is_one_of(format, "BASE64 UTF-8 UTF8"))
    throw site.refusal("takes 'HEX', 'BASE64' or 'UTF-8'");
  const ExprPtr bytes =
      call(same_name(format, "BASE64") ? "from_base64" : "encode", {as_text(from)});
  return on_failure_of(site) == OnFailure::Fail ? bytes : call("try", {bytes});
}

ExprPtr to_boolean(Site& site) {
  return converted(operand(site, 0), Type("BOOLEAN"), on_failure_of(site));
}

}  // namespace ingot::sql::dialects::snowflake
