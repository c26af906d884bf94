#include "base/ranges.h"
#include "engine/remote/expressions.h"
#include "engine/remote/regex.h"
#include "engine/remote/secrets.h"
#include "pii/masks.h"
#include "sql/build.h"

namespace ingot::engine::remote {
namespace {

/// The Unicode spaces, which DuckDB trims by default.
constexpr const char* kSpaces =
    " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F"
    "\u3000";

std::string as_regex(std::string_view text) {
  std::string pattern;
  for (const char c : text)
    pattern += std::string_view("\\^$.|?*+()[]{}-").find(c) == std::string_view::npos
                   ? std::string{c}
                   : std::string{'\\', c};
  return pattern;
}

}  // namespace

std::string ExpressionPrinter::trimmed(const ExprPtr& value) {
  const duck::Cell characters = value->args.size() > 1 ? constant_text(value->args[1]) : kSpaces;
  std::string text = as(value->args[0], Type("VARCHAR"));
  if (!characters || characters->empty())
    return characters ? text : literal(std::nullopt, Type("VARCHAR"));
  const std::string run = "[" + as_regex(*characters) + "]+";
  if (!sql::is_call(*value, "rtrim")) text = dialect_.regex_replace_all(text, "^" + run, "");
  return sql::is_call(*value, "ltrim") ? text : dialect_.regex_replace_all(text, run + "$", "");
}

std::string ExpressionPrinter::text_call(const ExprPtr& value) {
  const Exprs& args = value->args;
  const Type text("VARCHAR");
  if (sql::is_call(*value, "trim ltrim rtrim")) return trimmed(value);
  // DuckDB's concat and concat_ws skip NULLs.
  if (sql::is_call(*value, "concat concat_ws") && type_of(value).is_text()) {
    const bool separates = sql::is_call(*value, "concat_ws");
    if (std::ranges::any_of(args, [&](const ExprPtr& arg) { return type_of(arg).is_list(); }))
      return "";
    const std::string separator = separates ? as(args[0], text) : "";
    const Strings parts = mapped(
        all_as({args.begin() + (separates ? 1 : 0), args.end()}, text),
        [&](const std::string& part) {
          return sql(separates ? "COALESCE(#2 || #1, '')" : "COALESCE(#1, '')", {part, separator});
        });
    return sql(separates ? "SUBSTR(#1, LENGTH(#2) + 1)" : "(#1)", {join(parts, " || "), separator});
  }
  if (sql::is_call(*value, "substr substring") && args.size() == 3) {
    const Strings bounds = all_as({args[1], args[2]}, Type("BIGINT"));
    const Strings all{print(args[0]), bounds[0], bounds[1]};
    if (sql::integer_value(*args[1]) > 0 && sql::integer_value(*args[2]) >= 0)
      return sql("SUBSTR(#1, #2, #3)", all);
    // The start may count from the end, and a negative length reaches back from it.
    const std::string start = sql("CASE WHEN #2 < 0 THEN LENGTH(#1) + #2 + 1 ELSE #2 END", all);
    const std::string first = sql("GREATEST(#1 + LEAST(#2, 0), 1)", {start, bounds[1]});
    return sql("SUBSTR(#1, #2, GREATEST(#3 + GREATEST(#4, 0) - #2, 0))",
               {all[0], first, start, bounds[1]});
  }
  if (!sql::is_call(*value, "split_part")) return "";
  const std::string separator = constant_text(args.at(1)).value_or("");
  const int64_t index = duck::as_integer(constant_text(args.at(2)));
  if (separator.size() == 1 && index == -1)
    return dialect_.regex_replace_all(
        print(args[0]), "^([^" + as_regex(separator) + "]*" + as_regex(separator) + ")+", "");
  if (separator.empty() || index < 1) return "";
  return sql("@split_part(#1, #2, #3, #4)", {print(args[0]), dialect_.string(separator),
                                             std::to_string(index), std::to_string(index - 1)});
}

std::string ExpressionPrinter::regex_call(const ExprPtr& value) {
  if (!sql::is_call(*value, "regexp_matches regexp_full_match regexp_replace regexp_extract"))
    return "";
  const Exprs& args = value->args;
  const auto constant = [&](size_t index) {
    return index < args.size() ? constant_text(args[index]).value_or("") : "";
  };
  const std::string text = as(args[0], Type("VARCHAR"));
  const bool tests = sql::is_call(*value, "regexp_matches regexp_full_match");
  const std::string options = constant(tests ? 2 : 3);
  if (options.find_first_not_of("gic") != std::string::npos)
    throw refused(fmt::format("the options '{}' of {}", options, value->text));
  std::string pattern = constant(1);
  // DuckDB reports a faulty pattern.
  constant_text(sql::call("regexp_matches", {sql::string(""), sql::string(pattern)}));
  const bool ignores_case = contains(options, 'i') || pattern.starts_with("(?i)");
  if (pattern.starts_with("(?i)")) pattern.erase(0, 4);
  if (sql::is_call(*value, "regexp_full_match")) pattern = "^(?:" + pattern + ")$";
  if (ignores_case) pattern.insert(0, "(?i)");
  if (tests) return dialect_.regex_search(text, pattern);
  if (sql::is_call(*value, "regexp_replace")) {
    return contains(options, 'g') || is_anchored(pattern)
               ? dialect_.regex_replace_all(text, pattern, constant(2))
               : dialect_.regex_replace_first(text, pattern, constant(2));
  }
  if (args.size() > 2 && !type_of(args[2]).is_integer()) return "";
  const int group = static_cast<int>(parse_integer(constant(2)).value_or(0));
  return sql("CASE WHEN #1 IS NOT NULL THEN COALESCE(#2, '') END",
             {text, dialect_.regex_group(text, pattern, group)});
}

// Encryption builds the same Fernet token as pii::encrypted, in hexadecimal.
std::string ExpressionPrinter::mask_call(const ExprPtr& value) {
  if (sql::is_call(*value, pii::kMaskByHash))
    return sql("@sha256(#1 || #2)", {marker_of(Secret::Salt), print(value->args[0])});
  if (!sql::is_call(*value, pii::kMaskByEncryption)) return "";
  const std::string plain = sql("@text_as_hex(#1)", {print(value->args[0])});
  const std::string vector =
      sql("LEFT(@hmac(#1, #2, #3), 32)",
          {marker_of(Secret::VectorInner), marker_of(Secret::VectorOuter), plain});
  const std::string token = sql("'800000000000000000' || #2 || @aes(#1, #2, #3)",
                                {marker_of(Secret::CipherKey), vector, plain});
  return sql(
      "('enc:' || REPLACE(REPLACE(@base64(@from_hex(#3 || @hmac(#1, #2, #3))), '+', '-'), '/', "
      "'_'))",
      {marker_of(Secret::SigningInner), marker_of(Secret::SigningOuter), token});
}

}  // namespace ingot::engine::remote
