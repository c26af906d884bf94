#include "query/postgres/rounding.h"

#include <map>

#include "base/ranges.h"
#include "duck/functions/numeral.h"
#include "query/postgres/source_constants.h"
#include "query/write/write_query.h"
#include "sql/parse.h"

namespace ingot::query {
namespace {

constexpr const char* kRoundingCalls = "ROUND TRUNC FLOOR CEIL CEILING";

/// The first warning for each column, by its name.
using RoundedColumns = std::map<std::string, std::string>;

void note_rounding(const catalog::Column& column, const sql::Fragment& value, sql::Dialect dialect,
                   RoundedColumns& rounded) {
  if (!column.type.digits() || rounded.contains(column.name)) return;
  for (const auto& token : sql::tokenize(value.text, dialect)) {
    if (token.is(kRoundingCalls)) return;
    if (token.kind != sql::TokenKind::Number && token.kind != sql::TokenKind::String) continue;
    if (const auto warning = rounding_warning({column.name, column.type}, token.text))
      return static_cast<void>(rounded[column.name] = *warning);
  }
}

void note_constants(const catalog::Column& column, const SourceColumn& source,
                    RoundedColumns& rounded) {
  for (const auto& constant : source.constants) {
    if (const auto warning = rounding_warning({column.name, column.type}, constant))
      rounded.try_emplace(column.name, *warning);
  }
}

/// Finds the constants that an UPDATE or a MERGE assigns, directly or from its source.
class AssignedConstants {
 public:
  AssignedConstants(const catalog::Object& table, const sql::Write& write,
                    const sql::Fragment& source, sql::Dialect dialect)
      : table_(table),
        target_(write.target.alias.empty() ? table.name : write.target.alias),
        dialect_(dialect) {
    if (!source.empty())
      sources_ = source_constants(*sql::parse_table(source, dialect), leading_ctes(write, dialect));
  }

  void note(const std::vector<sql::Assignment>& assignments, RoundedColumns& rounded) const {
    for (size_t i = 0; i < assignments.size(); ++i) {
      const auto& [name, value] = assignments[i];
      const catalog::Column column =
          name.parts.empty() ? table_.visible_columns().at(i) : table_.column(name);
      note_rounding(column, value, dialect_, rounded);
      note_sources(column, value, rounded);
    }
  }

  void note_whole_row(RoundedColumns& rounded) const {
    for (const auto& source : sources_) {
      if (const catalog::Column* column = table_.find_column(source.name))
        note_constants(*column, source, rounded);
    }
  }

 private:
  void note_sources(const catalog::Column& column, const sql::Fragment& value,
                    RoundedColumns& rounded) const {
    for (sql::Cursor in(value, dialect_); !in.at_end() && !in.peek().is(kRoundingCalls);
         in.next()) {
      if (same_name(in.peek().text, target_) && in.peek(1).is(".")) {
        in.rewind(in.position() + 2);
        continue;
      }
      for (const auto& source : sources_) {
        if (in.peek().is_name() && same_name(in.peek().text, source.name))
          note_constants(column, source, rounded);
      }
    }
  }

  const catalog::Object& table_;
  std::string target_;
  sql::Dialect dialect_;
  std::vector<SourceColumn> sources_;
};

Strings warnings_in(const RoundedColumns& rounded) {
  return mapped(rounded, [](const auto& entry) { return entry.second; });
}

}  // namespace

std::optional<std::string> rounding_warning(const Field& column, std::string_view number) {
  const auto digits = column.type.digits();
  // DECIMAL(18, 3) is what a bare NUMERIC means in the duckdb dialect.
  if (!digits || (digits->scale != 0 && column.type != Type::decimal({18, 3}))) return std::nullopt;
  const auto value = duck::Numeral::read(trim(number));
  if (!value || !value->exceeds_scale(digits->scale)) return std::nullopt;
  const std::string type = column.type.is_decimal()
                               ? replace_all(column.type.name(), "DECIMAL", "NUMBER")
                               : column.type.name() + ", a whole number as NUMBER(38,0) is";
  return std::string(number) + " is rounded, because the column " + column.name + " is " + type +
         ". To keep the digits, declare it with a scale, as in NUMERIC(18, 6)";
}

Strings rounding_warnings(const std::vector<catalog::Column>& targets, const Fields& source,
                          const sql::Insert& insert, sql::Dialect dialect) {
  RoundedColumns rounded;
  sql::Cursor in(insert.query, dialect);
  const bool is_values = in.accept("VALUES (");
  for (size_t i = 0; is_values && i < targets.size(); i = in.accept(") , (") ? 0 : i + 1) {
    note_rounding(targets[i], in.until({","}), dialect, rounded);
    in.accept(",");
  }
  for (size_t i = 0; !is_values && i < targets.size(); ++i) {
    const auto digits = source[i].type.digits();
    if (!digits || digits->scale > 0) note_rounding(targets[i], insert.query, dialect, rounded);
  }
  return warnings_in(rounded);
}

Strings rounding_warnings(const catalog::Object& table, const sql::Write& write,
                          sql::Dialect dialect) {
  RoundedColumns rounded;
  if (const auto* update = std::get_if<sql::Update>(&write.action))
    AssignedConstants(table, write, update->from, dialect).note(update->assignments, rounded);
  if (const auto* merge = std::get_if<sql::Merge>(&write.action)) {
    const AssignedConstants constants(table, write, merge->source, dialect);
    for (const auto& clause : merge->clauses) {
      constants.note(clause.assignments, rounded);
      if (clause.assignments.empty() && clause.by_name) constants.note_whole_row(rounded);
    }
  }
  return warnings_in(rounded);
}

std::optional<std::string> bare_numeric_warning(const std::string& statement,
                                                sql::Dialect dialect) {
  if (dialect == sql::Dialect::Postgres) return std::nullopt;
  const sql::Tokens tokens = sql::tokenize(statement, dialect);
  for (size_t i = 2; i + 1 < tokens.size(); ++i) {
    const bool is_cast =
        tokens[i - 1].is("::") || (tokens[i - 1].is("AS") && tokens[i + 1].is(")"));
    if (!is_cast || !tokens[i].is("NUMERIC DECIMAL DEC") || tokens[i + 1].is("(") ||
        tokens[i - 2].is("NULL") || parse_integer(tokens[i - 2].text))
      continue;
    return fmt::format(
        "a cast to {} without digits rounds to {} in this dialect. To keep the digits, give it a "
        "scale, as in NUMERIC(18, 6)",
        upper(tokens[i].text),
        dialect == sql::Dialect::Snowflake  ? "NUMBER(38,0)"
        : dialect == sql::Dialect::Singdata ? "DECIMAL(10,0)"
                                            : "DECIMAL(18,3)");
  }
  return std::nullopt;
}

}  // namespace ingot::query
