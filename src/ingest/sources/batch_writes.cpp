#include "ingest/sources/batch_writes.h"

#include "base/ranges.h"
#include "duck/vectors/keys.h"
#include "plan/build.h"
#include "plan/to_query.h"
#include "sql/build.h"

namespace ingot::ingest {
namespace {

using duck::RowBatch;
using storage::stored_name;
using storage::Transaction;
namespace stored = engine::stored;

/// Returns false if the work must be done by statements.
bool is_done_natively(Transaction& transaction, const std::function<void()>& work) try {
  if (transaction.may_work_natively()) work();
  return transaction.may_work_natively();
} catch (const Error& error) {
  if (error.condition() != Condition::NeedsStatements) throw;
  return false;
}

/// The columns of the rows that may have the keys, and last their addresses.
RowBatch candidates(Transaction& transaction, catalog::ObjectId table, const Strings& key,
                    const RowBatch& keys, const Strings& columns) {
  RowBatch found;
  if (is_done_natively(transaction, [&] {
        storage::TableReader reader = storage::TableReader::live(transaction, table);
        const duck::Addresses addresses = reader.find({key}, keys);
        found = reader.read(columns, addresses).beside(duck::Column::of_numbers(addresses));
      }))
    return found;
  const duck::RegisteredBatch registered(keys);
  const auto own = [](const std::string& column) { return sql::name("_rows", column); };
  const sql::Exprs equalities = mapped(key, [&](const std::string& column) {
    return sql::equal(own(column), sql::name("_keys", column));
  });
  sql::Exprs items;
  for (const auto& column : concatenated(columns, {stored_name(stored::kAddress)}))
    items.push_back(sql::aliased(own(column), "v" + std::to_string(items.size())));
  return batch_of(transaction,
                  sql::select(items, sql::joined(sql::JoinKind::Inner,
                                                 sql::table(storage::live_table(table), "_rows"),
                                                 sql::row_batch(registered.id(), "_keys", key),
                                                 sql::all_of(equalities))));
}

}  // namespace

RowBatch batch_of(Transaction& transaction, const sql::QueryPtr& query) {
  return transaction.connection()
      .local()
      .read_batch(transaction.engine().collected(query), SIZE_MAX)
      .value_or(RowBatch());
}

plan::PlanPtr stored_plan(Transaction& transaction, const sql::QueryPtr& query,
                          const plan::Columns& columns) {
  const Strings names = mapped(columns, plan::column_name);
  plan::Relation relation =
      transaction.store(sql::select({sql::star()}, sql::subquery(query, "_rows", names)));
  relation.names = names;
  return plan::make(relation, {}, columns);
}

RowsByKey find_by_key(Transaction& transaction, catalog::ObjectId table,
                      const std::vector<int>& key, const RowBatch& keys,
                      const std::vector<int>& wanted) {
  const RowBatch found = candidates(transaction, table, mapped(key, stored_name), keys,
                                    mapped(concatenated(key, wanted), stored_name));
  const duck::Groups groups(keys, duck::Equality::Sql);
  const duck::Indexes matches =
      found.rows() == 0 ? duck::Indexes() : groups.find(found.with_columns(0, key.size()));
  RowsByKey result{duck::Indexes(keys.rows(), duck::kNoRow)};
  duck::Indexes kept;
  for (uint32_t row = 0; row < matches.size(); ++row) {
    if (matches[row] == duck::kNoRow) continue;
    result.of_keys[groups.first_rows()[matches[row]]] = static_cast<uint32_t>(kept.size());
    result.addresses.push_back(found.column(found.width() - 1).numbers()[row]);
    kept.push_back(row);
  }
  result.rows = found.with_columns(key.size(), found.width() - 1).with_rows(kept);
  return result;
}

void replace_rows(Transaction& transaction, storage::Writer& writer, duck::Addresses leaving,
                  const storage::BatchRows& arriving) {
  std::ranges::sort(leaving);
  if (is_done_natively(transaction, [&] { writer.replace({leaving}, arriving); })) return;
  if (!leaving.empty()) {
    const duck::RegisteredBatch addresses(RowBatch({duck::Column::of_numbers(leaving)}));
    writer.remove(sql::select({sql::name("address")},
                              sql::row_batch(addresses.id(), "_leaving", {"address"})));
  }
  if (arriving.batch.rows() == 0) return;
  const duck::RegisteredBatch rows(arriving.batch);
  storage::ColumnValues values;
  for (const int column : arriving.stored_columns) values[column] = sql::name(stored_name(column));
  const auto identity = values.extract(stored::kIdentity);
  writer.insert({.from = sql::row_batch(rows.id(), "_arriving",
                                        mapped(arriving.stored_columns, stored_name))},
                values, identity ? identity.mapped() : nullptr);
}

void apply_change(Transaction& transaction, storage::Writer& writer,
                  const storage::BatchRows& change) {
  if (is_done_natively(transaction, [&] { writer.apply(change); })) return;
  const duck::RegisteredBatch rows(change.batch);
  const plan::Columns columns = delta::with_weight(plan::new_columns(change.stored_columns.size()));
  const sql::QueryPtr query = sql::select(
      {sql::star()}, sql::row_batch(rows.id(), "_change", mapped(columns, plan::column_name)));
  writer.apply({stored_plan(transaction, query, columns), change.stored_columns},
               delta::Signs::Mixed);
}

}  // namespace ingot::ingest
