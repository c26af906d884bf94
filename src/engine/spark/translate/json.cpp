#include <regex>

#include "engine/spark/translate/expressions.h"
#include "engine/spark/types.h"
#include "sql/build.h"

/// JSON is text on Spark, whose parser writes numbers and escapes in its own way.
namespace ingot::engine::spark {
namespace {

std::string quoted_as_json(const std::string& text) {
  return with_value("to_json(array(" + text + "))", "q",
                    "nullif(substring(q, 2, length(q) - 2), 'null')");
}

// Writes each token of the JSON as DuckDB does, and leaves out the white space.
std::string minified(const std::string& json) {
  const std::string tokens =
      spark_string(R"("[^"\\]*+(?:\\.[^"\\]*+)*+"|-?\d[\d.eE+-]*|[^"\d\s-]+)");
  return filled(
      "array_join(transform(regexp_extract_all(#1, #2, 0), k -> CASE WHEN k = '-0' THEN '0' "
      R"(WHEN k RLIKE r'^-?\d+[.eE]' AND abs(double(k)) < double('inf') THEN #3 )"
      R"(WHEN contains(k, r'\') THEN #4 ELSE k END), ''))",
      {json, tokens, float_text("double(k)", Type("DOUBLE"), FloatStyle::Json),
       quoted_as_json("from_json(concat('[', k, ']'), 'ARRAY<STRING>')[0]")});
}

// `text` is what Spark extracts, and `variant` the same value, which still has its type.
std::string extracted_text(const std::string& text, const std::string& variant) {
  return filled(
      "CASE coalesce(schema_of_variant(#2), 'VOID') WHEN 'VOID' THEN NULL WHEN 'STRING' THEN #1 "
      "ELSE #3 END",
      {text, variant, minified(text)});
}

// Converts a JSON path for Spark. Empty unless it is a plain path, as only those mean the same on
// both engines.
std::string plain_path(const std::string& written) {
  static const std::regex plain(R"re(\$(\.[A-Za-z_]\w*|\."[A-Za-z_]\w*"|\[\d{1,9}\])*)re");
  if (written.starts_with('/') && written.find_first_of(".[\"") != std::string::npos) return "";
  const std::string path =
      written.starts_with('/') ? "$" + replace_all(written, "/", ".") : written;
  return std::regex_match(path, plain) ? replace_all(path, "\"", "") : "";
}

// Whole numbers beyond 64 bits count as DOUBLE.
constexpr std::string_view kJsonType =
    R"(CASE left(regexp_replace(j, r'\s', ''), 1) WHEN '[' THEN 'ARRAY' WHEN '{' THEN 'OBJECT' )"
    R"(WHEN '"' THEN 'VARCHAR' WHEN 't' THEN 'BOOLEAN' WHEN 'f' THEN 'BOOLEAN' WHEN 'n' THEN 'NULL' )"
    "ELSE CASE WHEN j IS NULL THEN NULL WHEN j RLIKE '[.eE]' OR NOT coalesce(TRY_CAST(j AS "
    "DECIMAL(38)) BETWEEN -9223372036854775808 AND 18446744073709551615, false) THEN 'DOUBLE' "
    "WHEN contains(j, '-') THEN 'BIGINT' ELSE 'UBIGINT' END END";

}  // namespace

// Spark's parser ignores text after a value, so the value is also parsed inside brackets. DuckDB
// accepts NaN, Infinity and a trailing comma, which Spark does not, so those raise an error.
std::string checked_json(const std::string& text, OnFailure on_failure) {
  return with_value(
      text, "j",
      filled(
          "CASE WHEN j IS NULL OR (try_parse_json(j) IS NOT NULL AND "
          "size(TRY_CAST(try_parse_json(concat('[', j, ']')) AS ARRAY<VARIANT>)) = 1) THEN j "
          "WHEN j RLIKE #1 THEN #2 ELSE #3 END",
          {spark_string(R"(,\s*[\]}]|(?:\A|[\[:,])\s*-?(?i:nan|inf|infinity)\s*(?:[\]},]|\z))"),
           divergence_error("reading this as JSON", "j"),
           on_failure == OnFailure::Null ? "NULL" : "raise_error(concat('Malformed JSON: ', j))"}));
}

std::string ExpressionPrinter::json_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  if (!sql::is_call(*value, "json to_json json_type json_extract_string")) return "";
  const Type type = type_of(args.at(0));
  if (sql::is_call(*value, "to_json")) {
    const Type element = type.is_list() ? element_type(type) : type;
    if (type.is_json()) return minified(print(args[0]));
    if (!element.is_text() && !element.is_integer()) return "";
    return type.is_list() ? "to_json(" + print(args[0]) + ")" : quoted_as_json(print(args[0]));
  }
  const std::string json = as(args[0], Type("JSON"));
  if (sql::is_call(*value, "json")) return minified(json);
  if (sql::is_call(*value, "json_type"))
    return args.size() == 1 ? with_value(json, "j", std::string(kJsonType)) : "";
  const std::string written = constant_text(args.at(1)).value_or("");
  if (written == "$[*]")
    return with_value(
        json, "j",
        R"(CASE WHEN j RLIKE r'\A\s*\[' THEN zip_with(from_json(j, 'ARRAY<STRING>'), )"
        "CAST(parse_json(j) AS ARRAY<VARIANT>), (a, b) -> " +
            extracted_text("a", "b") + ") WHEN j IS NOT NULL THEN array() END");
  const std::string path = spark_string(plain_path(written));
  if (path == "''") return "";
  return with_value(json, "j",
                    extracted_text("get_json_object(j, " + path + ")",
                                   "try_variant_get(parse_json(j), " + path + ")"));
}

}  // namespace ingot::engine::spark
