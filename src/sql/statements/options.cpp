#include "base/ranges.h"
#include "sql/print.h"
#include "sql/statements/parser.h"

namespace ingot::sql {

Options StatementParser::options() {
  Options result;
  while (option(result) || in_.accept(",")) {
  }
  return result;
}

bool StatementParser::option(Options& options) {
  const Offset offset = in_.offset();
  const auto add = [&](std::string key, Fragment value) {
    options.push_back({std::move(key), std::move(value), offset});
  };
  if (governance_option()) return true;
  if (in_.accept("ALLOWED_VALUES")) {
    options.push_back(allowed_values("ALLOWED_VALUES"));
  } else if (in_.accept("PARTITIONED BY")) {
    add("PARTITIONED_BY", in_.parenthesized());
  } else if (in_.accept("CLUSTER|CLUSTERED|SORTED BY")) {
    in_.accept("LINEAR");
    add("CLUSTER_BY", in_.parenthesized());
  } else if (in_.sees("INTO") && in_.peek(2).is("BUCKETS")) {
    in_.rewind(in_.position() + 3);
  } else if (in_.accept("FROZEN|IMMUTABLE WHERE")) {
    add("FROZEN_WHERE", in_.parenthesized());
  } else if (in_.accept("BACKFILL FROM")) {
    const size_t start = in_.position();
    in_.name();
    if (in_.accept("AT|BEFORE")) in_.parenthesized();
    add("BACKFILL_FROM", in_.since(start));
  } else if (in_.accept("START AT")) {
    add("START_AT", in_.parenthesized());
  } else if (in_.accept("PROPERTIES|TBLPROPERTIES") || in_.accept("WITH PROPERTIES")) {
    properties(options);
  } else if (!in_.sees("REFRESH USING") && in_.sees("REFRESH|VCLUSTER")) {
    refresh_clause(options);
  } else if (in_.sees("COMMENT") && in_.peek(1).kind == TokenKind::String) {
    in_.next();
    add("COMMENT", {in_.string()});
  } else if (in_.peek().kind == TokenKind::Word && in_.peek(1).is("=")) {
    const std::string key = upper(in_.next().text);
    in_.next();
    add(key == "LAG" ? "TARGET_LAG" : key,
        in_.peek(1).is(".") || key == "FINALIZE"
            ? Fragment{join(mapped(in_.name().parts, quote_name), ".")}
            : Fragment{in_.value()});
  } else {
    return false;
  }
  return true;
}

// ('key' = 'value', ...), or with keys alone to unset them.
void StatementParser::properties(Options& options) {
  in_.expect("(");
  do {
    Option& property = options.emplace_back(Option{.offset = in_.offset()});
    property.key = upper(in_.value());
    if (property.key == "DATA_RETENTION_DAYS") property.key = "DATA_RETENTION_TIME_IN_DAYS";
    if (in_.accept("=")) property.value = Fragment{in_.value()};
  } while (in_.accept(","));
  in_.expect(")");
}

// Singdata's REFRESH [START WITH time] [INTERVAL n unit] [VCLUSTER name].
void StatementParser::refresh_clause(Options& options) {
  const Offset offset = in_.offset();
  const size_t before = options.size();
  in_.accept("REFRESH");
  if (in_.accept("START WITH"))
    options.push_back(
        {"START_WITH", in_.required("a time", {"INTERVAL", "VCLUSTER", "AS"}), offset});
  if (in_.accept("INTERVAL")) {
    std::string length = in_.value();
    if (parse_integer(length)) length += " " + in_.value();
    options.push_back({"REFRESH_INTERVAL", Fragment{length}, offset});
  }
  if (in_.accept("VCLUSTER")) options.push_back({"VCLUSTER", Fragment{in_.value()}, offset});
  if (options.size() == before) throw in_.expected("INTERVAL, START WITH, VCLUSTER or USING");
}

Options StatementParser::unset_options() {
  Options result;
  do {
    const Offset offset = in_.offset();
    if (in_.accept("PROPERTIES|TBLPROPERTIES")) {
      properties(result);
    } else if (in_.accept("FROZEN|IMMUTABLE")) {
      in_.accept("WHERE");
      result.push_back({"FROZEN_WHERE", std::nullopt, offset});
    } else {
      result.push_back({upper(in_.identifier()), std::nullopt, offset});
    }
  } while (in_.accept(","));
  return result;
}

}  // namespace ingot::sql
