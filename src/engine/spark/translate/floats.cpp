#include "engine/spark/translate/expressions.h"

namespace ingot::engine::spark {
namespace {

/// How one style writes floats as text.
struct Notation {
  /// The range of exponents for which a number is written without an exponent.
  int lowest;
  int highest;
  /// The arguments of a concat() that writes scientific notation from the significant digits n.d
  /// and the exponent n.e.
  std::string_view scientific;
  std::string_view infinity;
};

Notation notation_of(FloatStyle style) {
  switch (style) {
    case FloatStyle::DuckDB:
      return {-4, 15, R"(regexp_replace(n.d, r'^(.)(?=.)', r'$1.'), format_string('e%+03d', n.e))",
              "inf"};
    case FloatStyle::Json:
      return {-6, 20, R"(regexp_replace(n.d, r'^(.)(?=.)', r'$1.'), 'e', n.e)", "Infinity"};
    default:
      return {
          -3, 6,
          "left(n.d, 1), '.', rpad(substring(n.d, 2), greatest(length(n.d) - 1, 1), '0'), 'E', n.e",
          "Infinity"};
  }
}

// Before Java 19 a float's own text may have needless digits, so shorter ones are tried first.
std::string shortest_digits(const Type& type) {
  const bool is_double = type.name() == "DOUBLE";
  const std::string scientific = filled(
      "get(filter(transform(sequence(#1), p -> format_string(concat('%.', p, 'e'), "
      "double(abs(x)))), s -> CAST(s AS #2) = abs(x)), 0)",
      {is_double ? "if(abs(x) < 1e-307, 0, 14), 16" : "if(abs(x) < 1e-37, 0, 5), 8", type.name()});
  return with_value(scientific, "s",
                    "named_struct('d', trim(TRAILING '0' FROM replace(substring_index(s, 'e', 1), "
                    "'.', '')), 'e', int(substring_index(s, 'e', -1)))");
}

}  // namespace

std::string float_text(const std::string& value, const Type& type, FloatStyle style) {
  const Notation notation = notation_of(style);
  std::string laid_out = filled(
      "concat(if(x < 0, '-', ''), CASE WHEN n.e NOT BETWEEN #1 AND #2 THEN concat(#3) "
      "WHEN n.e < 0 THEN concat('0.', repeat('0', -n.e - 1), n.d) "
      "ELSE concat(rpad(n.d, n.e + 1, '0'), '.', coalesce(nullif(substring(n.d, n.e + 2), ''), "
      "'0')) END)",
      {std::to_string(notation.lowest), std::to_string(notation.highest),
       std::string(notation.scientific)});
  // DuckDB writes all the digits of some FLOATs that lie midway between two shorter numbers.
  if (style == FloatStyle::DuckDB && type.name() == "FLOAT")
    laid_out = filled(
        "if(double(format_string('%.8e', double(x))) = double(x) AND "
        "double(concat('0.', n.d, 'e', n.e + 1)) <> abs(double(x)), #1, #2)",
        {divergence_error("writing this number as text", "x"), laid_out});
  // DuckDB writes the sign of a NaN, which Spark does not keep.
  const std::string nan =
      style == FloatStyle::DuckDB ? divergence_error("writing this number as text", "x") : "'NaN'";
  return with_value(
      value, "x",
      filled("CASE WHEN x IS NULL OR x = 0 OR (abs(x) >= 1e-3 AND abs(x) < 1e7 AND "
             "length(string(x)) < #1) THEN string(x) WHEN isnan(x) THEN #2 WHEN abs(x) = "
             "double('inf') THEN concat(if(x < 0, '-', ''), '#3') ELSE #4 END",
             {type.name() == "DOUBLE" ? "16" : "7", nan, std::string(notation.infinity),
              with_value(shortest_digits(type), "n", laid_out)}));
}

// Spark's own round goes through text, and loses the sign of a zero.
std::string nearest_whole(const std::string& value) {
  return with_value(value, "r", "if(abs(r - rint(r)) = 0.5, r + signum(r) * 0.5D, rint(r))");
}

// Spark's own cast goes through text, so the double is split into three parts that each convert
// exactly.
std::string whole_as_decimal(const std::string& value) {
  return with_value(
      value, "w",
      "CASE WHEN abs(w) < 1e38 THEN CAST(bigint(w / pow(2, 84)) * 19342813113834066795298816BD + "
      "CAST(bigint(w % pow(2, 84) / pow(2, 42)) AS DECIMAL(20)) * 4398046511104BD + bigint(w % "
      "pow(2, 42)) AS DECIMAL(38)) END");
}

}  // namespace ingot::engine::spark
