#include "sql/statements/parser.h"

namespace ingot::sql {

Target StatementParser::target(std::string_view next_keywords) {
  Target result{in_.name()};
  if (in_.accept("AS") || (in_.peek().is_name() && !in_.sees(next_keywords)))
    result.alias = in_.identifier();
  return result;
}

Write StatementParser::write(Fragment ctes) {
  Write result{std::move(ctes)};
  if (in_.accept("INSERT")) {
    const Insert start{.overwrite = in_.accept("OVERWRITE"), .says_into = in_.accept("INTO")};
    if (!start.overwrite && !start.says_into) in_.expect("INTO");
    if (in_.peek(1).is_name()) in_.accept("TABLE");
    result.target = {in_.name()};
    if (in_.accept("AS")) result.target.alias = in_.identifier();
    result.action = insert_body(start);
  } else if (in_.accept("UPDATE")) {
    result.target = target("SET");
    in_.expect("SET");
    Update update{assignments()};
    if (in_.accept("FROM")) update.from = in_.required("a table", {"WHERE|RETURNING", ";"});
    if (in_.accept("WHERE")) update.where = in_.required("a condition", {"RETURNING", ";"});
    result.action = update;
  } else if (in_.accept("DELETE")) {
    in_.expect("FROM");
    result.target = target("USING|WHERE|RETURNING");
    Delete remove;
    if (in_.accept("USING")) remove.from = in_.required("a table", {"WHERE|RETURNING", ";"});
    if (in_.accept("WHERE")) remove.where = in_.required("a condition", {"RETURNING", ";"});
    result.action = remove;
  } else if (in_.accept("TRUNCATE")) {
    in_.accept("TABLE");
    result.if_exists = in_.accept("IF EXISTS");
    result.target = {in_.name()};
    result.action = in_.sees("PARTITION (") ? removed_partitions() : Delete{.truncates = true};
    if (in_.sees("RESTART IDENTITY"))
      throw unsupported("RESTART IDENTITY is not supported", "Call setval after TRUNCATE.",
                        in_.offset());
    in_.accept("CONTINUE IDENTITY");
    in_.accept("CASCADE|RESTRICT");
    return result;
  } else {
    in_.expect("MERGE INTO");
    result.target = target("USING");
    result.action = merge_body();
    return result;
  }
  if (in_.accept("RETURNING")) result.returning = in_.required("a column", {";"});
  return result;
}

// PARTITION (a = 1, b > 2), PARTITION (a = 3) removes the rows with (a = 1 AND b > 2) OR a = 3.
Delete StatementParser::removed_partitions() {
  Delete result;
  Strings partitions;
  do {
    in_.expect("PARTITION (");
    Strings conditions;
    do {
      const size_t start = in_.position();
      result.partition_columns.push_back(in_.name());
      if (in_.sees(",|)")) throw in_.expected("a comparison with a value");
      in_.rewind(start);
      conditions.push_back("(" + in_.required("a condition", {","}).text + ")");
    } while (in_.accept(","));
    in_.expect(")");
    partitions.push_back(join(conditions, " AND "));
  } while (in_.accept(","));
  result.where = {join(partitions, " OR ")};
  return result;
}

Erase StatementParser::erase() {
  in_.expect("FROM");
  Erase result{in_.name()};
  in_.expect("WHERE");
  result.where = in_.required("a condition", {";"});
  return result;
}

std::vector<Assignment> StatementParser::partition_spec() {
  std::vector<Assignment> spec;
  if (!in_.accept("PARTITION (")) return spec;
  do {
    spec.push_back({in_.name()});
    if (in_.accept("=")) spec.back().value = in_.required("a value", {","});
  } while (in_.accept(","));
  in_.expect(")");
  return spec;
}

MultiInsert StatementParser::multi_insert() {
  in_.expect("INSERT");
  MultiInsert result{in_.accept("OVERWRITE"), in_.next().is("FIRST")};
  while (in_.accept("WHEN")) {
    const Fragment condition = in_.required("a condition", {"THEN"});
    in_.expect("THEN");
    result.branches.push_back({condition, insert_targets()});
  }
  if (result.branches.empty() && result.stops_at_first) throw in_.expected("WHEN");
  if (result.branches.empty() || in_.accept("ELSE"))
    result.branches.push_back({{}, insert_targets()});
  result.query = in_.required("a query", {";"});
  return result;
}

std::vector<MultiInsert::Into> StatementParser::insert_targets() {
  std::vector<MultiInsert::Into> targets;
  do {
    in_.expect("INTO");
    MultiInsert::Into& into = targets.emplace_back(MultiInsert::Into{in_.name()});
    if (!in_.sees("( SELECT|WITH|(") && in_.accept("(")) {
      into.columns = in_.names();
      in_.expect(")");
    }
    if (!in_.accept("VALUES (")) continue;
    do {
      into.values.push_back(in_.required("a value", {","}));
    } while (in_.accept(","));
    in_.expect(")");
  } while (in_.sees("INTO"));
  return targets;
}

Insert StatementParser::insert_body(Insert insert) {
  insert.partition = partition_spec();
  insert.by_name = in_.accept("BY NAME");
  in_.accept("BY POSITION");
  if (!in_.sees("( SELECT|WITH|VALUES|FROM|(") && in_.accept("(")) {
    insert.columns = in_.names();
    in_.expect(")");
  }
  if (!in_.accept("DEFAULT VALUES"))
    insert.query =
        in_.required("VALUES or a query", {"RETURNING", "ON CONFLICT", "DELETING WHERE", ";"});
  if (in_.sees("ON CONFLICT"))
    throw unsupported("ON CONFLICT is not supported, as keys are not enforced", "Use MERGE.",
                      in_.offset());
  if (in_.sees("DELETING"))
    throw unsupported("DELETING WHERE is not supported", "Use MERGE.", in_.offset());
  return insert;
}

std::vector<Assignment> StatementParser::assignments() {
  std::vector<Assignment> result;
  do {
    Name column = in_.name();
    in_.expect("=");
    const size_t start = in_.position();
    do {
      in_.required("a value", {",", "FROM|WHERE|WHEN|RETURNING", ";"});
    } while (in_.previous().is("DISTINCT") && in_.accept("FROM"));
    result.push_back({std::move(column), in_.since(start)});
  } while (in_.accept(","));
  return result;
}

Merge StatementParser::merge_body() {
  in_.expect("USING");
  Merge merge{in_.required("a table", {"ON", "USING"})};
  if (in_.accept("USING")) {
    merge.using_columns = in_.identifier_list();
  } else {
    in_.expect("ON");
    merge.condition = in_.required("a condition", {"WHEN"});
  }
  do {
    MergeClause clause = merge_clause();
    for (const auto& earlier : merge.clauses) {
      if (earlier.when == clause.when && earlier.condition.empty()) {
        throw invalid("this WHEN clause can never apply",
                      "Put the clause without a condition last.", clause.offset);
      }
    }
    merge.clauses.push_back(std::move(clause));
  } while (in_.sees("WHEN"));
  return merge;
}

MergeClause StatementParser::merge_clause() {
  using When = MergeClause::When;
  using Then = MergeClause::Then;
  MergeClause clause{.offset = in_.offset()};
  in_.expect("WHEN");
  if (in_.accept("NOT")) clause.when = When::NotMatched;
  in_.expect("MATCHED");
  if (clause.when == When::NotMatched && !in_.accept("BY TARGET") && in_.accept("BY SOURCE"))
    clause.when = When::NotMatchedBySource;
  if (in_.accept("AND")) clause.condition = in_.required("a condition", {"THEN"});
  in_.expect("THEN");
  if (in_.accept("DO NOTHING")) return clause;
  in_.expect(clause.when == When::NotMatched ? "INSERT" : "UPDATE|DELETE");
  clause.then = in_.previous().is("INSERT")   ? Then::Insert
                : in_.previous().is("UPDATE") ? Then::Update
                                              : Then::Delete;
  if (clause.then == Then::Delete) return clause;
  clause.by_name =
      in_.accept("SET *") || in_.accept("*") || in_.accept("BY NAME") || in_.accept("ALL BY NAME");
  if (clause.by_name) return clause;
  if (clause.then == Then::Insert) merge_insert(clause);
  if (clause.then == Then::Update && in_.accept("SET")) clause.assignments = assignments();
  return clause;
}

// Values without a column list get assignments that name no column.
void StatementParser::merge_insert(MergeClause& clause) {
  std::vector<Name> columns;
  if (in_.accept("(")) {
    columns = in_.names();
    in_.expect(")");
  }
  if (columns.empty() && !in_.sees("VALUES")) return;
  in_.expect("VALUES (");
  do {
    const size_t index = clause.assignments.size();
    clause.assignments.push_back(
        {index < columns.size() ? columns[index] : Name(), in_.required("a value", {","})});
  } while (in_.accept(","));
  if (!columns.empty() && columns.size() != clause.assignments.size()) {
    throw invalid(
        fmt::format("this INSERT names {} and gives {}", counted(std::ssize(columns), "column"),
                    counted(std::ssize(clause.assignments), "value")),
        {}, columns[0].offset);
  }
  in_.expect(")");
}

}  // namespace ingot::sql
