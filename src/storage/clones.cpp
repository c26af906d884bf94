#include "storage/clones.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "storage/stored_values.h"
#include "storage/tables.h"
#include "storage/versions.h"

namespace ingot::storage {
namespace {

sql::ExprPtr compared(int stamp, const char* comparison, Version version) {
  return sql::infix(sql::name(stored_name(stamp)), comparison, sql::integer(version));
}

// The clone reads its source's history after this version.
Version oldest_shared(const catalog::Catalog& catalog, ObjectId clone,
                      const catalog::SharedRows& shared) {
  return shared.is_renumbered ? shared.version : catalog.horizon(clone).version;
}

bool has_same_types(const catalog::Object& clone, const catalog::Object& source) {
  return std::ranges::all_of(clone.columns, [&](const catalog::Column& column) {
    const auto own = std::ranges::find(source.columns, column.id, &catalog::Column::id);
    return own == source.columns.end() || own->type == column.type;
  });
}

}  // namespace

bool is_uncommitted(Transaction& transaction, ObjectId table, Version version) {
  return version > transaction.committed_state(table).version;
}

void share_rows(Transaction& transaction, ObjectId clone, ObjectId source,
                const catalog::TableState& state) {
  transaction.lock(clone);
  catalog::SharedRows shared{source, state.version, true};
  if (const auto& inherited = transaction.catalog().storage(source).shared) {
    shared.table = inherited->table;
    if (inherited->is_renumbered) shared.version = inherited->version;
  }
  transaction.edit({clone, catalog::Storage{shared}});
  transaction.edit({clone, catalog::TableState{1, state.rows(), 0, transaction.time(), "CLONE"}});
}

void fork_table(Transaction& transaction, ObjectId clone, const catalog::Object& source) {
  transaction.lock(clone);
  catalog::Storage storage = transaction.catalog().storage(source.id);
  catalog::TableState state = transaction.catalog().state(source.id);
  if (!storage.shared) storage.shared = {source.id, state.version};
  storage.forks.push_back({source.id, state, source.table().last_column_id});
  state.operation = "CLONE";
  transaction.edit({clone, storage});
  transaction.edit({clone, state});
  transaction.edit({clone, catalog::Horizon{transaction.catalog().horizon(source.id).version}});
}

ObjectId backing_table(const catalog::Catalog& catalog, ObjectId table) {
  const auto& shared = catalog.storage(table).shared;
  return shared && !shared->is_renumbered ? shared->table : table;
}

void materialize(Transaction& transaction, ObjectId table) {
  const std::optional<catalog::SharedRows> shared = transaction.catalog().storage(table).shared;
  if (!shared) return;
  transaction.lock(table);
  const catalog::Catalog& catalog = transaction.catalog();
  const catalog::ObjectPtr clone = catalog.find(table);
  create_physical_tables(transaction, *clone);
  std::vector<int> columns = history_columns(*clone);
  transaction.engine().insert(
      {live_table(table), mapped(columns, stored_name), live_rows(catalog, {table, columns})});
  columns.push_back(stored::kRemovedIn);
  if (!shared->is_renumbered && catalog.state(table).deleted > 0)
    transaction.engine().insert(
        {removed_table(table), mapped(columns, stored_name),
         removed_rows(catalog, {table, columns}, catalog.horizon(table).version, shared->version)});
  catalog::Storage storage = catalog.storage(table);
  storage.shared.reset();
  transaction.edit({table, storage});
}

void materialize_sharers(Transaction& transaction, ObjectId table) {
  for (const ObjectId clone : transaction.catalog().sharers_of(table))
    materialize(transaction, clone);
}

sql::ExprPtr needed_by_sharers(const catalog::Catalog& catalog, ObjectId table) {
  sql::Exprs needs;
  for (const ObjectId clone : catalog.sharers_of(table)) {
    const auto shared = catalog.storage(clone).shared.value_or(catalog::SharedRows());
    needs.push_back(
        sql::all_of({compared(stored::kWrittenIn, "<=", shared.version),
                     compared(stored::kRemovedIn, ">", oldest_shared(catalog, clone, shared))}));
  }
  return needs.empty() ? nullptr : sql::any_of(needs);
}

bool keeps_shared_rows(const std::vector<catalog::Edit>& edits, const catalog::Catalog& snapshot,
                       const catalog::Catalog& working, const catalog::Catalog& next) {
  const auto is_intact = [&](const catalog::Edit& edit) {
    if (std::holds_alternative<catalog::Horizon>(edit.value) ||
        std::holds_alternative<catalog::Erased>(edit.value))
      return std::ranges::includes(working.sharers_of(edit.id), next.sharers_of(edit.id));
    if (const auto* source = std::get_if<catalog::Object>(&edit.value))
      return std::ranges::all_of(next.sharers_of(edit.id), [&](ObjectId clone) {
        return has_same_types(next.get(clone), *source);
      });
    const auto* storage = std::get_if<catalog::Storage>(&edit.value);
    if (!storage || !storage->shared || snapshot.find(edit.id)) return true;
    const ObjectId source = storage->shared->table;
    return next.find(source) && has_same_types(next.get(edit.id), next.get(source)) &&
           next.horizon(source).version <= std::max(working.horizon(source).version,
                                                    oldest_shared(next, edit.id, *storage->shared));
  };
  return std::ranges::all_of(edits, is_intact);
}

}  // namespace ingot::storage
