#include "lineage/columns.h"

#include <regex>

#include "access/rights.h"
#include "base/ranges.h"
#include "query/system_views.h"
#include "query/write/write.h"
#include "query/write/write_query.h"
#include "scripting/syntax.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::lineage {
namespace {

using catalog::Kind;
using catalog::Object;
using catalog::ObjectId;
using storage::Transaction;

void connect(ColumnEdges& edges, ObjectId table, const std::string& column, const Sources& sources,
             ObjectId writer) {
  for (const SourceColumn& source : sources) {
    if (source.object != table || !same_name(source.name, column))
      edges.insert({table, column, source, writer});
  }
}

// An INSERT's query gives the visible columns in order, and that of any other write names them.
ColumnEdges edges_of_write(Transaction& transaction, const Object& table, const sql::Write& write,
                           const query::Environment& environment, ObjectId writer,
                           Following following = Following::AllValues) {
  const query::BoundWrite bound(transaction, table.id, write, environment);
  FlowContext context{transaction.catalog(), bound.prepared().tables, following};
  context.tables.insert(table.id);
  for (const ObjectId stream : bound.prepared().streams) {
    for (const auto& [followed, state] : transaction.catalog().progress(stream).frontier)
      context.tables.insert(followed);
  }
  const Flows flows = flows_of(bound.prepared().query, context);
  const std::vector<catalog::Column> columns = table.visible_columns();
  const size_t width = std::holds_alternative<sql::Insert>(write.action) ? columns.size() : 0;
  ColumnEdges edges;
  for (size_t i = 0; i < columns.size(); ++i)
    connect(edges, table.id, columns[i].name,
            flows.at(i, width, engine::stored_name(columns[i].id)), writer);
  return edges;
}

/// Follows the edges of a contract's hidden tables, each of which is bound once.
class ContractCollapser {
 public:
  explicit ContractCollapser(Transaction& transaction) : transaction_(transaction) {}

  Sources visible_sources(const SourceColumn& column) {
    const Object& table = transaction_.catalog().get(column.object);
    if (!table.is_internal_to_contract()) return {column};
    if (!edges_.contains(table.id)) edges_[table.id] = edges_of_definition(transaction_, table);
    Sources sources;
    for (const ColumnEdge& edge : edges_.at(table.id)) {
      if (edge.column == column.name && edge.source.object != table.id)
        sources.merge(visible_sources(edge.source));
    }
    return sources;
  }

 private:
  Transaction& transaction_;
  std::map<ObjectId, ColumnEdges> edges_;
};

/// Finds the writes in a task's body, and in the procedures that it calls.
class ScriptReader {
 public:
  ScriptReader(Transaction& transaction, ObjectId task) : transaction_(transaction), task_(task) {}

  void read(const catalog::Definition& definition) {
    visit(scripting::parse({definition.text}, definition.dialect), definition);
  }

  ColumnEdges edges;

 private:
  void visit(const scripting::Statements& statements, const catalog::Definition& definition) {
    for (const auto& statement : statements) visit(statement, definition);
  }

  void visit(const scripting::Statement& statement, const catalog::Definition& definition) {
    if (const auto* block = std::get_if<scripting::Block>(&statement.action)) {
      visit(block->body, definition);
      for (const auto& handler : block->handlers) visit(handler.body, definition);
    } else if (const auto* choice = std::get_if<scripting::Choice>(&statement.action)) {
      for (const auto& branch : choice->branches) visit(branch.body, definition);
    } else if (const auto* loop = std::get_if<scripting::Loop>(&statement.action)) {
      visit(loop->body, definition);
    } else if (const auto* call = std::get_if<scripting::Call>(&statement.action)) {
      const catalog::ObjectPtr procedure =
          transaction_.catalog().find(call->procedure, Kind::Procedure, definition.path());
      if (procedure && procedure->routine().handler.empty() && called_.insert(procedure->id).second)
        read(procedure->definition);
    } else if (const auto* immediate =
                   std::get_if<scripting::ExecuteImmediate>(&statement.action)) {
      if (immediate->is_constant)
        visit(scripting::parse(immediate->text, definition.dialect), definition);
    } else if (const auto* own = std::get_if<scripting::SqlStatement>(&statement.action)) {
      read_statement(own->text.text, definition);
    }
  }

  // A variable's value is not known, and is no column's.
  void read_statement(const std::string& text, const catalog::Definition& definition) {
    static const std::regex variable(R"(([\s(,=<>+*/|-]):[A-Za-z_]\w*)");
    const std::string constant = std::regex_replace(text, variable, "$1NULL");
    const sql::Statement statement = sql::parse_statement({constant}, definition.dialect);
    const auto* write = std::get_if<sql::Write>(&statement.action);
    const auto* create = std::get_if<sql::Create>(&statement.action);
    const bool fills_new_table = create && create->kind == Kind::Table && !create->body.empty();
    if (!write && !fills_new_table) return;
    const catalog::ObjectPtr table = transaction_.catalog().find(
        write ? write->target.table : create->name, Kind::Table, definition.path());
    if (!table || !table->has_rows()) return;
    if (write) {
      if (!std::holds_alternative<sql::Delete>(write->action))
        edges.merge(edges_of_write(transaction_, *table, *write, query::Environment::of(definition),
                                   task_));
      return;
    }
    catalog::Definition query = definition;
    query.text = create->body.text;
    for (const ColumnEdge& edge : edges_into(transaction_, *table, query))
      edges.insert({edge.table, edge.column, edge.source, task_});
  }

  Transaction& transaction_;
  ObjectId task_;
  std::set<ObjectId> called_;
};

ColumnEdges edges_of_pipe(const catalog::Catalog& catalog, const Object& pipe) {
  const sql::Statement body = sql::parse_statement({pipe.definition.text}, pipe.definition.dialect);
  const auto* copy = std::get_if<sql::CopyInto>(&body.action);
  const auto* live = std::get_if<sql::LiveSource>(&body.action);
  if (!copy && !live) return {};
  const sql::Fragment& select = copy ? copy->files.select : live->select;
  const Flows flows = select.empty() ? Flows{.others = Sources(), .pipe = pipe.id}
                                     : flows_of(sql::parse_query(select, pipe.definition.dialect),
                                                {catalog, {}, Following::AllValues, pipe.id});
  const catalog::ObjectPtr named =
      catalog.find(copy ? copy->table : live->target, Kind::Table, pipe.definition.path());
  ColumnEdges edges;
  for (const auto& table : catalog.live(Kind::Table)) {
    if (table != named && !catalog.progress(table->id).positions.contains(pipe.id)) continue;
    Strings columns = mapped(copy ? copy->columns : live->columns,
                             [](const sql::Name& name) { return name.parts.back(); });
    if (columns.empty())
      columns = mapped(table->visible_columns(), std::mem_fn(&catalog::Column::name));
    for (size_t i = 0; i < columns.size(); ++i)
      connect(edges, table->id, columns[i], flows.at(i, columns.size(), columns[i]), pipe.id);
  }
  return edges;
}

}  // namespace

ColumnEdges edges_into(Transaction& transaction, const Object& relation,
                       const catalog::Definition& query, Following following) {
  const query::Prepared prepared = query::prepare(
      transaction, sql::parse_query({query.text}, query.dialect), query::Environment::of(query));
  const Flows flows = flows_of(prepared.query, {transaction.catalog(), prepared.tables, following});
  const std::vector<catalog::Column> columns = relation.visible_columns();
  // A hook may compute any column from any other.
  const size_t width = relation.dynamic().task.empty() ? columns.size() : 0;
  ColumnEdges edges;
  for (size_t i = 0; i < columns.size(); ++i)
    connect(edges, relation.id, columns[i].name, flows.at(i, width, columns[i].name), 0);
  return edges;
}

ColumnEdges edges_of_definition(Transaction& transaction, const Object& object,
                                Following following) {
  if (object.dynamic().mode != catalog::RefreshMode::Custom)
    return edges_into(transaction, object, object.definition, following);
  query::Environment environment = query::Environment::of(object.definition);
  environment.self = object.id;
  return edges_of_write(transaction, object,
                        query::parse_write({object.definition.text}, object.definition.dialect),
                        environment, 0, following);
}

ColumnEdges edges_made_by(Transaction& transaction, const Object& object) {
  if (object.kind == Kind::Pipe) return edges_of_pipe(transaction.catalog(), object);
  ScriptReader script(transaction, object.id);
  if (object.kind == Kind::Task) script.read(object.definition);
  ContractCollapser collapser(transaction);
  ColumnEdges edges;
  for (const ColumnEdge& edge :
       object.kind == Kind::Task ? script.edges : edges_of_definition(transaction, object))
    connect(edges, edge.table, edge.column, collapser.visible_sources(edge.source), edge.writer);
  return edges;
}

sql::QueryPtr column_lineage_rows(Transaction& transaction, const catalog::Catalog& visible,
                                  const std::function<bool(const Object&)>& may_read_definition,
                                  const std::function<void(const std::string&)>& warn) {
  query::RowsBuilder rows(
      "schema_name name column_name source_schema source_name source_column database_name "
      "source_database source_kind written_by");
  const auto add = [&](const ColumnEdge& edge) {
    if (!visible.is_live(edge.table) || !visible.is_live(edge.source.object)) return;
    const Object& source = visible.get(edge.source.object);
    const sql::Exprs to = query::path_of(visible, visible.get(edge.table));
    const sql::Exprs from = query::path_of(visible, source);
    rows.add({to[1], to[2], sql::string(edge.column), from[1], from[2],
              sql::string(edge.source.name), to[0], from[0],
              sql::string(upper(to_string(source.kind))),
              edge.writer == 0 ? sql::null() : sql::string(visible.display_name(edge.writer))});
  };
  for (const Kind kind : {Kind::Pipe, Kind::Task, Kind::DynamicTable, Kind::View}) {
    for (const auto& seen : visible.live(kind)) try {
        const Object& object = transaction.catalog().get(seen->id);
        if (!object.is_internal_to_contract() && may_read_definition(object))
          std::ranges::for_each(edges_made_by(transaction, object), add);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Internal) throw;
        warn(fmt::format("the lineage of {} is left out: {}", visible.display_name(seen->id),
                         error.message()));
      }
  }
  return rows.query();
}

}  // namespace ingot::lineage
