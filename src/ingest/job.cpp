#include "ingest/job.h"

#include "access/statement_rules.h"
#include "base/ranges.h"
#include "ingest/files/selection.h"

namespace ingot::ingest {

Job::Job(storage::Connection& connection, const catalog::Catalog& catalog, sql::CopyInto statement,
         query::Environment scope, const catalog::Object* owner)
    : copy(std::move(statement)),
      environment(std::move(scope)),
      location(connection, catalog, copy.files, environment),
      pipe(owner ? owner->name : ""),
      pipe_id(owner ? owner->id : 0) {
  const Form form = copy.files.source.form;
  const bool is_once = owner || form == Form::Path;
  on_error = options().on_error.value_or(owner && !options().loads_snapshots ? OnError::SkipFile
                                                                             : OnError::Abort);
  // Singdata's CONTINUE goes on with the next file.
  if (form == Form::Volume && on_error == OnError::Continue) on_error = OnError::SkipFile;
  on_change = options().on_change.value_or(is_once ? OnChange::Report : OnChange::Append);
  forces = options().forces || copy.overwrite || (form == Form::Volume && !owner);
  skips_duplicates = options().skips_duplicates.value_or(is_once && !forces);
  quiet_period = options().quiet_period.value_or(owner ? std::chrono::seconds(1) : Duration());
  if (owner && forces)
    throw invalid("a pipe loads each file once, so it takes neither FORCE nor OVERWRITE",
                  "Use ALTER PIPE ... RELOAD FILES (...).", copy.table.offset);
  require_row_by_row(copy.files, environment.dialect);
}

catalog::ObjectPtr Job::table(const catalog::Catalog& catalog) const {
  using catalog::Kind;
  const catalog::SearchPath start = environment.path();
  if (shapes_table() && !catalog.find(copy.table, Kind::Table, start)) return nullptr;
  catalog::ObjectPtr found = catalog.get(copy.table, Kind::Table, start);
  if (found->kind != Kind::Table)
    throw invalid(fmt::format("{} is a {}, and files load into tables", copy.table.text(),
                              to_string(found->kind)),
                  "Load one of its sources.", copy.table.offset);
  if (const catalog::ObjectPtr other = catalog.replicating_pipe(found->id))
    throw invalid(fmt::format("{} is a replica, which only the pipe {} writes", copy.table.text(),
                              other->name),
                  "Name another table.", copy.table.offset);
  return found;
}

LoadHistory Job::load_history(Transaction& transaction) const {
  const catalog::ObjectPtr target = table(transaction.catalog());
  return {transaction, target ? target->id : pipe_id};
}

std::string Job::attempt(const catalog::Catalog& catalog) const {
  std::string text = options().signature + copy.files.select.text;
  for (const auto& column : copy.columns) text += column.text() + ",";
  for (const auto& column : copy.files.source.columns)
    text += column.name + (column.type ? column.type->sql : "");
  if (const catalog::ObjectPtr target = table(catalog)) {
    for (const auto& column : target->visible_columns())
      text += join({column.name, column.type.name(), column.not_null ? "!" : "",
                    std::to_string(column.max_length), column.default_value.text},
                   " ");
  }
  return stable_hash(text);
}

bool Job::is_pending(const files::Listed& file, const LoadHistory& load_history,
                     const std::string& attempt) const {
  const LoadHistory::File* known = load_history.find(location.name_of(file));
  // Once files have come from the folder, the path means that folder, even after it is emptied.
  if (location.is_in_sibling_folder(file) && load_history.has_files_in(location.base() + "/"))
    return false;
  if (forces || !known || known->last.stamp != file.stamp) return true;
  if (known->last.state == LoadState::Duplicate)
    return !skips_duplicates || load_history.has_lost_rows(*known);
  return known->last.is_stuck() && (pipe.empty() || known->last.attempt != attempt);
}

Job job_of(storage::Connection& connection, const catalog::Catalog& catalog,
           const catalog::Object& pipe) {
  sql::Statement statement = sql::parse_statement({pipe.definition.text}, pipe.definition.dialect);
  // The pipe stops when its role loses a privilege.
  const query::Environment environment = query::Environment::of(pipe.definition);
  access::authorize({storage::CatalogPtr(storage::CatalogPtr(), &catalog), environment.actor},
                    catalog, environment.path(), statement, pipe.definition.dialect);
  connection.use_time_zone(pipe.definition.time_zone);
  return {connection, catalog, std::get<sql::CopyInto>(std::move(statement.action)), environment,
          &pipe};
}

}  // namespace ingot::ingest
