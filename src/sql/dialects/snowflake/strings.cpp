#include <limits>

#include "base/ranges.h"
#include "sql/dialects/snowflake/conversions.h"
#include "sql/dialects/snowflake/handlers.h"
#include "sql/token_pass.h"

namespace ingot::sql::dialects::snowflake {
namespace {

bool is_filled_constant(const Expr& text) {
  return text.kind == ExprKind::String && !text.text.empty();
}

}  // namespace

// Binary values go through the rule for text, with a character for each byte.
ExprPtr on_bytes(Site& site) {
  if (site.arity() == 0 || site.type(0).name() != "BLOB") return nullptr;
  for (size_t i = 0; i < site.arity(); ++i) {
    if (site.type(i).is_text())
      throw site.refusal("cannot mix binary values and text",
                         "Convert one with TO_BINARY or TO_VARCHAR.");
    if (site.type(i).name() == "BLOB")
      site.replace(i, expand("_latin1_text(#1)::VARCHAR", {site.arg(i)}));
  }
  const ExprPtr result = snowflake_rules().translate(site, site.original().text);
  const bool gives_text =
      is_call(site.original(),
              "substr substring left right lpad rpad reverse _insert repeat concat concat_ws");
  return result && gives_text ? call("_latin1_bytes", {result}) : result;
}

ExprPtr concatenation(Site& site) {
  for (size_t i = 0; i < site.arity(); ++i) {
    const Operand from = operand(site, i);
    if (from.type.name() == "BLOB")
      throw site.refusal("cannot mix binary values and text",
                         "Convert one with TO_BINARY or TO_VARCHAR.");
    const bool is_left_to_duckdb =
        !from.type.is_known() && !site.is_guessing() && site.original().kind == ExprKind::Infix;
    if (!is_left_to_duckdb) site.replace(i, as_text(from));
  }
  return site.arity() == 1 ? site.arg(0) : share(Expr{ExprKind::Infix, "||", site.args()});
}

ExprPtr substring(Site& site) {
  const bool is_forward =
      integer_value(*site.arg(1)) > 0 && (site.arity() == 2 || integer_value(*site.arg(2)) >= 0);
  if (is_forward) return call("substr", site.args());
  return call("_substring",
              {site.arg(0), site.arg(1),
               site.arity() > 2 ? site.arg(2) : integer(std::numeric_limits<int32_t>::max())});
}

// DuckDB refuses an empty padding.
ExprPtr pad(Site& site) {
  const ExprPtr padding = site.arity() > 2 ? site.arg(2) : string(" ");
  ExprPtr padded =
      call(lower(site.original().text), {site.arg(0), cast(site.arg(1), Type("INTEGER")), padding});
  if (is_filled_constant(*padding)) return padded;
  return expand("CASE WHEN #3 = '' THEN _substring(#1, 1, #2) ELSE #4 END",
                {site.arg(0), site.arg(1), padding, padded});
}

ExprPtr split(Site& site) { return split_text(site.arg(0), site.arg(1)); }

// DuckDB splits at every character for an empty separator, and nowhere for NULL.
ExprPtr split_text(const ExprPtr& text, const ExprPtr& separator) {
  if (is_filled_constant(*separator)) return call("string_split", {text, separator});
  return expand(
      "CASE WHEN #2 <> '' THEN string_split(#1, #2) WHEN #1 || #2 IS NOT NULL THEN [#1] END",
      {text, separator});
}

ExprPtr digest(Site& site) {
  const std::string name = lower(site.original().text);
  const Operand from = operand(site, 0);
  const bool is_binary = from.type.name() == "BLOB";
  const ExprPtr message = is_binary ? from.value : as_text(from);
  const bool has_size = site.arity() > 1 && integer_value(*site.arg(1)) != 256;
  const ExprPtr hex = has_size
                          ? expand("lower(hex(_sha2(#1, #2)))",
                                   {is_binary ? message : call("encode", {message}), site.arg(1)})
                          : call(name.starts_with("md5")    ? "md5"
                                 : name.starts_with("sha1") ? "sha1"
                                                            : "sha256",
                                 {message});
  return name.ends_with("_binary") ? call("unhex", {hex}) : hex;
}

ExprPtr encode_base64(Site& site) {
  const Operand from = operand(site, 0);
  ExprPtr text = call("to_base64",
                      {from.type.name() == "BLOB" ? from.value : call("encode", {as_text(from)})});
  if (site.arity() > 2)
    text = expand("translate(#1, '+/=', #2 || substr('+/=', length(#2) + 1))", {text, site.arg(2)});
  if (site.arity() == 1) return text;
  const auto width = integer_value(*site.arg(1));
  if (!width || *width < 0 || *width > 1000)
    throw site.refusal("needs a constant line length, up to 1,000");
  if (*width == 0) return text;
  return expand("rtrim(regexp_replace(#1, #2, #3, 'g'), #4)",
                {text, string(".{" + std::to_string(*width) + "}"), string("\\0\n"), string("\n")});
}

ExprPtr like(Site& site) {
  const ExprPtr patterns = site.arg(1);
  const bool is_listed = is_call(*patterns, marker::kAnyOf) || is_call(*patterns, marker::kAllOf);
  for (size_t i = 0; i < (is_listed ? 1 : 2); ++i) {
    if (const ExprPtr text = argument_of_kind(site, i, 't')) site.replace(i, text);
  }
  if (!is_listed) return site.node();
  const Exprs tests = mapped(patterns->args, [&](const ExprPtr& pattern) {
    Exprs args = site.args();
    args[1] = pattern;
    return aliased(with_args(site.node(), args), "");
  });
  return is_call(*patterns, marker::kAnyOf) ? any_of(tests) : all_of(tests);
}

// The alphabet names the characters that stand for +, / and =.
ExprPtr decode_base64(Site& site) {
  const std::string function = lower(site.original().text);
  const ExprPtr usual = site.arity() == 1
                            ? site.arg(0)
                            : expand("translate(#1, #2, left('+/=', length(#2)))", site.args());
  ExprPtr value = expand("from_base64(replace(#1, chr(10), ''))", {usual});
  if (function.ends_with("string")) value = call("decode", {value});
  return function.starts_with("try_") ? call("try", {value}) : value;
}

// DuckDB's function would compare without the collation.
ExprPtr refuse_collation(Site& site) {
  const auto is_collated = [](const ExprPtr& value) {
    return value->kind == ExprKind::Postfix && value->text.starts_with("COLLATE");
  };
  if (std::ranges::any_of(site.original().args, is_collated))
    throw site.refusal("does not take a collation",
                       "Use REGEXP_REPLACE or REGEXP_SUBSTR with the flag 'i'.");
  return nullptr;
}

}  // namespace ingot::sql::dialects::snowflake
