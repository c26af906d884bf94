#include "query/write/write_query.h"

#include "base/ranges.h"
#include "query/sequences.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/rewrite.h"
#include "storage/writer.h"

namespace ingot::query {
namespace {

using catalog::Column;
using sql::ExprPtr;
using sql::Exprs;
using sql::JoinKind;
using sql::MergeClause;
using sql::QueryPtr;

using edit::kSource;

/// Builds the edit query for each kind of write.
class EditBuilder {
 public:
  EditBuilder(const catalog::Object& table, sql::TablePtr rows, const sql::Write& write,
              sql::Dialect dialect, Strings masked)
      : table_(table),
        rows_(std::move(rows)),
        dialect_(dialect),
        alias_(alias_of(write.target)),
        masked_(std::move(masked)) {}

  QueryPtr operator()(const sql::Insert& /*insert*/) const {
    throw internal_error("an INSERT has no edit query");
  }

  QueryPtr operator()(const sql::Delete& remove) const {
    return sql::select({sql::aliased(own(edit::kAddress), edit::kAddress)},
                       with_others(remove.from), condition(remove.where));
  }

  QueryPtr operator()(const sql::Update& update) const {
    const storage::ColumnValues values = assigned(update.assignments);
    const auto value = [&](const Column& column) {
      return values.contains(column.id) ? values.at(column.id) : unchanged(column);
    };
    sql::Query query = *sql::select(items(Side::Target, sql::boolean(true), value),
                                    with_others(update.from), condition(update.where));
    if (!update.from.empty()) {
      // If several FROM rows match one target row, the choice between them is deterministic.
      sql::WindowSpec window{{own(edit::kAddress)}};
      for (const auto& [id, assigned] : values)
        window.order.push_back({sql::name(engine::stored_name(id))});
      query.qualify = sql::equal(sql::over(sql::call("row_number"), window), sql::integer(1));
    }
    return sql::share(std::move(query));
  }

  // One branch for each kind of WHEN, so that each sees only the tables that it may name.
  QueryPtr operator()(const sql::Merge& merge) {
    const sql::TablePtr written = sql::parse_table(merge.source, dialect_);
    source_alias_ = source_alias_of(*written);
    const sql::TablePtr source = sql::table({kSource}, source_alias_);
    const ExprPtr on =
        merge.condition.empty()
            ? sql::all_of(mapped(merge.using_columns,
                                 [&](const std::string& name) {
                                   return sql::equal(own(name), sql::name(source_alias_, name));
                                 }))
            : condition(merge.condition);
    std::vector<QueryPtr> branches;
    add_branch(branches, merge, MergeClause::When::Matched,
               sql::joined(JoinKind::Inner, target(), source, on));
    add_branch(branches, merge, MergeClause::When::NotMatched,
               sql::joined(JoinKind::Anti, source, target(), on));
    add_branch(branches, merge, MergeClause::When::NotMatchedBySource,
               sql::joined(JoinKind::Anti, target(), source, on));
    sql::Query query = *sql::select({sql::star()}, sql::subquery(sql::union_all(branches)));
    query.ctes.push_back({.name = kSource,
                          .query = sql::select({sql::star()}, written),
                          .materialization = sql::Materialization::Always});
    return sql::share(std::move(query));
  }

 private:
  enum class Side { Target, Source };

  ExprPtr own(const std::string& column) const { return sql::name(alias_, column); }
  ExprPtr unchanged(const Column& column) const {
    if (!find_name(masked_, column.name)) return own(column.name);
    const auto stored = [](int id) { return sql::name(engine::stored_name(id)); };
    sql::TableRef rows =
        *sql::subquery(sql::select({stored(engine::stored::kAddress), stored(column.id)}, rows_),
                       "_stored", {"_at", "_value"});
    rows.translated = true;
    return sql::share(sql::Expr{
        .kind = sql::ExprKind::Scalar,
        .query = sql::select({sql::name("_stored", "_value")}, sql::share(rows),
                             sql::equal(sql::name("_stored", "_at"), own(edit::kAddress)))});
  }
  ExprPtr condition(const sql::Fragment& text) const {
    return text.empty() ? nullptr : sql::parse_expr(text, dialect_);
  }

  sql::TablePtr target() const {
    const auto item = [](int column, const std::string& name) {
      return sql::aliased(sql::name(edit::kTarget, engine::stored_name(column)), name);
    };
    Exprs columns =
        mapped(table_.columns, [&](const Column& column) { return item(column.id, column.name); });
    append(columns, {item(engine::stored::kAddress, edit::kAddress),
                     item(engine::stored::kIdentity, edit::kIdentity)});
    return sql::share(sql::TableRef{.kind = sql::TableKind::Stored,
                                    .query = sql::select(columns, rows_),
                                    .alias = alias_,
                                    .table = table_.id});
  }

  sql::TablePtr with_others(const sql::Fragment& from) const {
    return from.empty()
               ? target()
               : sql::joined(JoinKind::Inner, target(), sql::parse_table(from, dialect_), nullptr);
  }

  Exprs items(Side side, const ExprPtr& writes,
              const std::function<ExprPtr(const Column&)>& value) const {
    const auto of_target = [&](const char* name) {
      return sql::aliased(side == Side::Target ? own(name) : sql::cast(sql::null(), Type("BIGINT")),
                          name);
    };
    Exprs result{of_target(edit::kAddress), of_target(edit::kIdentity),
                 sql::aliased(writes, edit::kWrites)};
    for (const auto& column : table_.written_columns())
      result.push_back(sql::aliased(value(column), engine::stored_name(column.id)));
    return result;
  }

  storage::ColumnValues assigned(const std::vector<sql::Assignment>& assignments) const {
    const std::vector<Column> columns = table_.visible_columns();
    storage::ColumnValues values;
    for (const auto& [name, text] : assignments) {
      if (name.parts.empty() && assignments.size() != columns.size()) {
        throw invalid(fmt::format("{} has {}, and this gives {}", table_.name,
                                  counted(std::ssize(columns), "column"),
                                  counted(std::ssize(assignments), "value")),
                      {}, text.offset);
      }
      if (name.parts.size() > 1 && !same_name(name.parts[name.parts.size() - 2], alias_)) {
        throw invalid(fmt::format("only columns of {} can be set", alias_), {}, name.offset);
      }
      const Column& column = name.parts.empty() ? columns[values.size()] : table_.column(name);
      if (!values.emplace(column.id, as_value_of(column, sql::parse_expr(text, dialect_))).second) {
        throw invalid(column.name + " is given two values", {}, name.offset);
      }
    }
    return values;
  }

  storage::ColumnValues values_of(const MergeClause& clause) const {
    const bool copies_source =
        clause.then == MergeClause::Then::Insert || clause.then == MergeClause::Then::Update;
    if (!copies_source || !clause.assignments.empty()) return assigned(clause.assignments);
    if (!clause.by_name)
      throw unsupported("this clause does not say which columns to set",
                        "List them, or write * to match them by name.", clause.offset);
    storage::ColumnValues values;
    for (const auto& column : table_.visible_columns())
      values[column.id] = as_value_of(column, sql::name(source_alias_, column.name));
    return values;
  }

  void add_branch(std::vector<QueryPtr>& branches, const sql::Merge& merge, MergeClause::When when,
                  const sql::TablePtr& rows) const {
    const auto clauses =
        filtered(merge.clauses, [&](const MergeClause& clause) { return clause.when == when; });
    if (clauses.empty()) return;
    const Exprs conditions = mapped(clauses, [&](const MergeClause& clause) {
      return clause.condition.empty() ? sql::boolean(true) : condition(clause.condition);
    });
    const auto values =
        mapped(clauses, [&](const MergeClause& clause) { return values_of(clause); });
    // The first clause whose condition holds decides.
    const auto by_clause = [&](const std::function<ExprPtr(size_t)>& choice) {
      Exprs cases;
      for (size_t i = 0; i < clauses.size(); ++i) append(cases, {conditions[i], choice(i)});
      return sql::case_when(concatenated(cases, {sql::null()}));
    };
    const bool inserts = when == MergeClause::When::NotMatched;
    const auto value = [&](const Column& column) {
      return by_clause([&](size_t i) {
        return values[i].contains(column.id) ? values[i].at(column.id)
               : inserts                     ? as_value_of(column, default_of(column))
                                             : unchanged(column);
      });
    };
    const ExprPtr writes = by_clause(
        [&](size_t i) { return sql::boolean(clauses[i].then != MergeClause::Then::Delete); });
    const ExprPtr acts = by_clause(
        [&](size_t i) { return sql::boolean(clauses[i].then != MergeClause::Then::Nothing); });
    branches.push_back(
        sql::select(items(inserts ? Side::Source : Side::Target, writes, value), rows, acts));
  }

  const catalog::Object& table_;
  sql::TablePtr rows_;
  sql::Dialect dialect_;
  std::string alias_;
  Strings masked_;
  std::string source_alias_;
};

}  // namespace

const std::string& alias_of(const sql::Target& target) {
  return target.alias.empty() ? target.table.parts.back() : target.alias;
}

std::string source_alias_of(const sql::TableRef& source) {
  if (!source.alias.empty()) return source.alias;
  if (!source.name.empty()) return source.name.back();
  const bool names_table =
      source.function && !source.function->args.empty() && !source.function->args[0]->path.empty();
  return names_table ? source.function->args[0]->path.back() : kSource;
}

sql::Write parse_write(const sql::Fragment& text, sql::Dialect dialect) {
  const sql::Statement statement = sql::parse_statement(text, dialect);
  const auto* write = std::get_if<sql::Write>(&statement.action);
  const bool fits = write && (std::holds_alternative<sql::Insert>(write->action) ||
                              std::holds_alternative<sql::Merge>(write->action));
  if (!fits || !same_name(write->target.table.text(), "SELF")) {
    throw syntax_error("REFRESH USING takes one INSERT INTO SELF or MERGE INTO SELF", text.offset);
  }
  return *write;
}

std::vector<sql::Cte> leading_ctes(const sql::Write& write, sql::Dialect dialect) {
  if (write.ctes.empty()) return {};
  return sql::parse_query({write.ctes.text + " SELECT 1", write.ctes.offset}, dialect)->ctes;
}

QueryPtr edit_query(const catalog::Object& table, const sql::TablePtr& rows,
                    const sql::Write& write, sql::Dialect dialect, const Strings& masked) {
  sql::Query query = *std::visit(EditBuilder(table, rows, write, dialect, masked), write.action);
  query.ctes = concatenated(leading_ctes(write, dialect), query.ctes);
  return sql::share(std::move(query));
}

QueryPtr everything_read_by(const sql::Write& write, sql::Dialect dialect) {
  sql::Query query{.ctes = leading_ctes(write, dialect)};
  query.ctes.push_back({.name = "self", .query = sql::select({sql::null()})});
  const auto add = [&](const sql::Fragment& text) {
    if (!text.empty()) query.items.push_back(sql::parse_expr(text, dialect));
  };
  if (const auto* insert = std::get_if<sql::Insert>(&write.action);
      insert && !insert->query.empty()) {
    query.from = sql::subquery(sql::parse_query(insert->query, dialect));
  }
  const auto add_edit = [&](const sql::Fragment& from, const sql::Fragment& where) {
    if (!from.empty()) query.from = sql::parse_table(from, dialect);
    add(where);
  };
  if (const auto* remove = std::get_if<sql::Delete>(&write.action))
    add_edit(remove->from, remove->where);
  if (const auto* update = std::get_if<sql::Update>(&write.action)) {
    add_edit(update->from, update->where);
    for (const auto& assignment : update->assignments) add(assignment.value);
  }
  if (const auto* merge = std::get_if<sql::Merge>(&write.action)) {
    query.from = sql::parse_table(merge->source, dialect);
    add(merge->condition);
    for (const auto& clause : merge->clauses) {
      add(clause.condition);
      for (const auto& assignment : clause.assignments) add(assignment.value);
    }
  }
  return sql::share(std::move(query));
}

ExprPtr default_of(const Column& column) {
  if (!column.sequence.empty()) return next_value(column);
  const catalog::Definition& definition = column.default_value;
  if (definition.text.empty()) return sql::null();
  const ExprPtr value = sql::parse_expr({definition.text}, definition.dialect);
  // Postgres writes '{}'::jsonb, with a type that the statement's own dialect may lack.
  if (definition.dialect == sql::Dialect::Postgres && value->kind == sql::ExprKind::Cast &&
      value->args[0]->kind == sql::ExprKind::String && column.type.is_json())
    return value->args[0];
  // A sequence is looked up from the schema in which the default was written, which `id` carries.
  return sql::substitute(value, [&](const ExprPtr& node) -> ExprPtr {
    const bool is_member = node->kind == sql::ExprKind::Name && node->path.size() > 1 &&
                           same_name(node->path.back(), "nextval");
    if (!is_member && !sql::is_call(*node, "nextval")) return nullptr;
    sql::Expr placed = *node;
    placed.id = definition.schema;
    return sql::share(std::move(placed));
  });
}

ExprPtr as_value_of(const Column& column, const ExprPtr& value) {
  const bool is_default = value->kind == sql::ExprKind::Literal && value->text == "DEFAULT";
  sql::Expr result =
      *sql::cast(is_default ? default_of(column) : sql::aliased(value, ""), column.type);
  result.offset = value->offset;
  return sql::share(std::move(result));
}

}  // namespace ingot::query
