#include "base/ranges.h"
#include "sql/print.h"
#include "sql/statements/parser.h"

namespace ingot::sql {
namespace {

constexpr std::string_view kShowable[] = {"dynamic table refresh history",
                                          "dynamic tables",
                                          "tables history",
                                          "all tables",
                                          "tables",
                                          "views",
                                          "materialized views",
                                          "sequences",
                                          "streams",
                                          "table streams",
                                          "tasks",
                                          "procedures",
                                          "user procedures",
                                          "objects",
                                          "columns",
                                          "partitions",
                                          "primary keys",
                                          "parameters",
                                          "functions",
                                          "user functions",
                                          "schemas",
                                          "databases",
                                          "variables",
                                          "warehouses",
                                          "pipes",
                                          "connections",
                                          "volumes",
                                          "stages",
                                          "file formats"};

}  // namespace

StatementParser::Action StatementParser::refresh() {
  const bool verifies = in_.next().is("VERIFY");
  if (!verifies && in_.accept("ALL PIPES")) return RunPipe{};
  if (!verifies && in_.accept("PIPE")) return RunPipe{in_.name()};
  if (!verifies && in_.accept("MATERIALIZED VIEW")) {
    if (in_.peek(1).is_name()) in_.accept("CONCURRENTLY");
    RefreshView refresh{in_.name()};
    in_.accept("WITH DATA");
    return refresh;
  }
  if (in_.accept("ALL")) {
    in_.expect("DYNAMIC TABLES");
    return verifies ? Action(Verify{}) : Refresh{Refresh::Which::All};
  }
  if (!verifies && in_.accept("DUE")) {
    in_.expect("DYNAMIC TABLES");
    return Refresh{Refresh::Which::Due};
  }
  if (!in_.accept("EXTERNAL TABLE")) in_.expect("DYNAMIC TABLE");
  if (verifies) return Verify{in_.name()};
  Refresh result;
  result.tables = in_.names();
  result.partition = partition_spec();
  return result;
}

StatementParser::Action StatementParser::explain() {
  if (in_.accept("REFRESH")) {
    in_.expect("DYNAMIC TABLE");
    return ExplainRefresh{in_.name()};
  }
  const bool analyze = in_.accept("ANALYZE");
  return Explain{rest(), analyze};
}

StatementParser::Action StatementParser::describe() {
  if (in_.sees("SELECT|WITH|FROM|VALUES|(") || in_.peek().kind == TokenKind::String) {
    in_.rewind(in_.position() - 1);
    return Select{rest()};
  }
  const auto is_keyword = [&] { return in_.peek(1).is_name(); };
  const bool history = is_keyword() && in_.accept("HISTORY");
  const ObjectKind kind = (is_keyword() ? object_kind() : std::nullopt).value_or(ObjectKind::Table);
  if (is_keyword()) in_.accept("EXTENDED");
  Describe result{object_name(kind), history, kind};
  in_.accept("TYPE = COLUMNS");
  return result;
}

StatementParser::Action StatementParser::show() {
  if (in_.accept("CREATE")) {
    const ObjectKind kind = required_object_kind();
    return Show{.what = "create", .container_kind = kind, .container = object_name(kind)};
  }
  Show result;
  in_.accept("TERSE");
  for (const auto what : kShowable) {
    if (result.what.empty() && in_.accept(what)) result.what = what;
  }
  if (result.what.empty())
    throw in_.expected(
        "TABLES, DYNAMIC TABLES, DYNAMIC TABLE REFRESH HISTORY, VIEWS, COLUMNS, STREAMS, TASKS, "
        "FUNCTIONS, PROCEDURES, PIPES, VOLUMES, FILE FORMATS, SCHEMAS or DATABASES");
  if (result.what == "partitions")
    std::tie(result.container_kind, result.container) = std::pair(ObjectKind::Table, in_.name());
  show_clauses(result);
  return result;
}

void StatementParser::show_clauses(Show& result) {
  while (in_.accept("LIKE|IN|FROM|WHERE|LIMIT") || in_.accept("STARTS WITH")) {
    const Token& keyword = in_.previous();
    if (keyword.is("LIKE")) {
      result.filter.like = in_.string();
    } else if (keyword.is("WITH")) {
      result.filter.starts_with = in_.string();
    } else if (keyword.is("WHERE")) {
      result.filter.where = in_.required("a condition", {"LIMIT", ";"});
    } else if (keyword.is("LIMIT")) {
      result.filter.limit = in_.integer();
      if (in_.accept("FROM")) result.filter.after = in_.string();
    } else if (!in_.accept("ACCOUNT|SESSION")) {
      const bool says_kind = in_.sees("DATABASE|SCHEMA|TABLE|VIEW|TASK");
      const bool is_of_table = result.what == "columns" || result.what == "primary keys";
      result.container_kind = says_kind     ? object_kind()
                              : is_of_table ? ObjectKind::Table
                                            : ObjectKind::Schema;
      if (!says_kind || (in_.peek().is_name() && !in_.sees("LIKE|STARTS|LIMIT|WHERE")))
        result.container = in_.name();
    }
  }
}

SetSettings StatementParser::session_settings() {
  in_.expect("SET|UNSET");
  const bool unsets = in_.previous().is("UNSET");
  SetSettings result;
  do {
    Setting& setting = result.settings.emplace_back(Setting{in_.name(), "default"});
    if (unsets) continue;
    in_.expect("=");
    setting.value = in_.value();
  } while (in_.accept(",") || in_.peek().is_name());
  return result;
}

StatementParser::Action StatementParser::set() {
  const bool unsets = in_.next().is("UNSET");
  if (in_.accept("TIME ZONE")) return SetSettings{{{{{"timezone"}}, in_.value()}}};
  const bool is_variable = in_.peek(1).is_name() && in_.accept("VARIABLE");
  const Name name = in_.sees("(") ? Name() : in_.name();
  const Strings names = name.parts.empty() ? in_.identifier_list() : Strings{name.text()};
  if (unsets) return SetVariables{names};
  in_.expect("=|TO");
  const bool is_setting = is_one_of(name.text(),
                                    "dialect timezone time_zone threads memory_limit "
                                    "statement_timeout statement_timeout_in_seconds") ||
                          name.parts.size() > 1;
  // SET executor with any other value sets a variable, since scripts may have one of that name.
  const bool names_executor =
      same_name(name.text(), "executor") &&
      (in_.peek(1).kind == TokenKind::End || in_.peek(1).is(";")) &&
      (in_.peek().is_name() || is_one_of(in_.peek().text, "auto native sql"));
  if ((is_setting || names_executor) && !is_variable) {
    // Singdata's values need no quotes, as in SET dt.args.day = 2031-07-01.
    const bool is_one_token = in_.peek(1).is(";") || in_.peek(1).kind == TokenKind::End;
    return SetSettings{
        {{name, is_one_token || name.parts.size() == 1 ? in_.value() : rest().text}}};
  }
  if (in_.at_end()) throw in_.expected("a value");
  if (names.size() == 1) return SetVariables{names, prefixed("SELECT ", rest())};
  const bool is_query = in_.sees("( SELECT|WITH");
  return SetVariables{names, prefixed(is_query ? "" : "SELECT ", in_.parenthesized())};
}

StatementParser::Action StatementParser::use() {
  const std::optional<ObjectKind> kind =
      in_.peek(1).is_name() && in_.sees("DATABASE|SCHEMA") ? object_kind() : std::nullopt;
  return Use{kind, in_.name()};
}

Restore StatementParser::restore() {
  if (!in_.accept("DYNAMIC TABLE")) in_.expect("TABLE");
  const size_t start = in_.position();
  Restore result{in_.name()};
  const std::string table = in_.since(start).text;
  in_.expect("TO");
  if (!in_.sees("TIMESTAMP|VERSION AS OF") && !in_.sees("AT|BEFORE ("))
    throw in_.expected("TIMESTAMP AS OF or VERSION AS OF");
  result.source = prefixed(table + " ", rest());
  return result;
}

CopyTo StatementParser::copy() {
  CopyTo result;
  if (in_.sees("(")) {
    result.query = in_.parenthesized();
  } else {
    const size_t start = in_.position();
    in_.name();
    const Fragment table = in_.since(start);
    // Backticks quote a name in every dialect.
    const auto quoted = [](const std::string& name) {
      return "`" + replace_all(name, "`", "``") + "`";
    };
    const std::string columns =
        in_.sees("(") ? join(mapped(in_.identifier_list(), quoted), ", ") : "*";
    result.query = {"SELECT " + columns + " FROM " + table.text};
  }
  if (in_.sees("FROM"))
    throw unsupported("COPY ... FROM is not supported", "Load files with COPY INTO t FROM 'path'.",
                      in_.offset());
  in_.expect("TO");
  result.path = in_.string();
  in_.accept("WITH");
  if (!in_.accept("(")) return result;
  do {
    auto& [name, values] = result.options.emplace_back(in_.identifier(), Strings());
    in_.accept("=");
    const bool is_list = in_.accept("(");
    while (!in_.sees(",|)") || (is_list && in_.accept(","))) values.push_back(in_.value());
    if (is_list) in_.expect(")");
  } while (in_.accept(","));
  in_.expect(")");
  return result;
}

Trace StatementParser::trace() {
  Trace result{in_.name()};
  if (in_.accept("WHERE")) {
    // The condition may have a TO of its own, as in SIMILAR TO 'a%'.
    const size_t start = in_.position();
    in_.required("a condition", {"TO", ";"});
    while (in_.sees("TO") && in_.previous().is("SIMILAR DAY HOUR MINUTE YEAR") &&
           (in_.previous().is("SIMILAR") || in_.peek(1).is("HOUR MINUTE SECOND MONTH"))) {
      in_.next();
      in_.until({"TO", ";"});
    }
    result.where = in_.since(start);
  }
  if (in_.accept("TO")) result.source = in_.name();
  return result;
}

}  // namespace ingot::sql
