#include "ingest/postgres/pending_changes.h"

#include "base/ranges.h"
#include "engine/projection.h"
#include "ingest/sources/batch_writes.h"
#include "sql/build.h"
#include "storage/index/weighted_rows.h"

namespace ingot::ingest {
namespace {

using duck::RowBatch;
using ChangeKind = pg::message::Change::Kind;
using ValueKind = pg::Value::Kind;

// PostgreSQL's text has no NUL, so that can end each value.
std::string key_text(const duck::Row& key) {
  std::string text;
  for (const duck::Cell& cell : key) (cell ? text.append("=").append(*cell) : text).push_back('\0');
  return text;
}

}  // namespace

PendingChanges::PendingChanges(const Replica& replica) : replica_(replica) {
  for (const auto& column : replica.source().columns) {
    if (column.is_key) key_.push_back(all_columns_.size());
    all_columns_.push_back(all_columns_.size());
  }
  has_key_ = !key_.empty();
  if (!has_key_) key_ = all_columns_;
}

duck::Cell PendingChanges::value_of(const pg::Value& value, size_t column) const {
  if (value.kind != ValueKind::Text) return std::nullopt;
  std::string_view text = value.text;
  std::string buffer;
  if (!replica_.types()[column].respell(text, buffer))
    throw Diverged(replica_.source().oid, fmt::format("a value of {} does not fit {}",
                                                      replica_.source().columns[column].name,
                                                      replica_.types()[column].type().name()));
  return std::string(text);
}

duck::Row PendingChanges::key_of(const pg::Tuple& tuple) const {
  return mapped(key_, [&](size_t column) { return value_of(tuple.at(column), column); });
}

PendingChanges::Arriving PendingChanges::take(const pg::Tuple& tuple) {
  duck::Row key = key_of(tuple);
  if (const auto found = arriving_by_key_.find(key_text(key)); found != arriving_by_key_.end()) {
    Arriving row = std::exchange(arriving_[found->second], std::nullopt).value_or(Arriving());
    arriving_by_key_.erase(found);
    return row;
  }
  leaving_.push_back(std::move(key));
  return {{}, static_cast<uint32_t>(leaving_.size() - 1)};
}

void PendingChanges::add(const pg::message::Change& change) {
  Arriving old = change.kind == ChangeKind::Insert
                     ? Arriving()
                     : take(change.before.empty() ? change.after : change.before);
  if (change.kind == ChangeKind::Delete) return;
  Arriving row{duck::Row(all_columns_.size()), old.origin};
  for (const size_t i : all_columns_) {
    if (change.after.at(i).kind != ValueKind::Unchanged) {
      row.values[i] = value_of(change.after[i], i);
    } else if (!change.before.empty() && change.before.at(i).kind == ValueKind::Text) {
      row.values[i] = value_of(change.before[i], i);
    } else if (!old.values.empty() && !contains(old.unchanged, i)) {
      row.values[i] = std::move(old.values[i]);
    } else {
      if (!has_key_ || row.origin == duck::kNoRow || contains(key_, i)) throw missing_row();
      row.unchanged.push_back(i);
    }
  }
  arriving_by_key_.emplace(key_text(mapped(key_, [&](size_t i) { return row.values[i]; })),
                           arriving_.size());
  arriving_.emplace_back(std::move(row));
}

void PendingChanges::truncate() {
  truncates_ = true;
  leaving_.clear();
  arriving_.clear();
  arriving_by_key_.clear();
}

RowBatch PendingChanges::typed(Transaction& transaction, const std::vector<duck::Row>& rows,
                               const std::vector<size_t>& columns) const {
  if (rows.empty())
    return RowBatch::empty(mapped(columns, [&](size_t i) { return replica_.types()[i].type(); }));
  plan::Columns layout;
  plan::ColumnTypes texts;
  sql::Exprs values;
  for (const size_t column : columns) {
    texts[layout.emplace_back(layout.size())] = Type("VARCHAR");
    values.push_back(replica_.types()[column].cast(sql::column(layout.back())));
  }
  return engine::Projection(values, layout, texts)(transaction.connection().local(),
                                                   RowBatch::of_texts(rows, columns.size()));
}

void PendingChanges::write(Transaction& transaction) const {
  storage::Writer writer(transaction, replica_.id(), kReplicate);
  if (truncates_) writer.remove(nullptr);
  std::vector<const Arriving*> arriving;
  for (const auto& row : arriving_) {
    if (row) arriving.push_back(&*row);
  }
  const RowBatch rows =
      typed(transaction, mapped(arriving, std::mem_fn(&Arriving::values)), all_columns_);
  if (leaving_.empty()) return replace_rows(transaction, writer, {}, {rows, replica_.column_ids()});
  if (has_key_) return write_by_key(transaction, writer, arriving, rows);
  std::vector<RowBatch> parts{storage::weighted(typed(transaction, leaving_, key_), -1)};
  if (rows.rows() > 0) parts.push_back(storage::weighted(rows, 1));
  try {
    apply_change(transaction, writer, {RowBatch::concatenated(parts), replica_.column_ids()});
  } catch (const Error& error) {
    // The writer reports a row that it cannot retract as an internal error. Here it means that the
    // replica has diverged.
    if (error.kind() != ErrorKind::Internal) throw;
    throw missing_row();
  }
}

// An updated row keeps its identity, and takes its unchanged values from the stored row.
void PendingChanges::write_by_key(Transaction& transaction, storage::Writer& writer,
                                  const std::vector<const Arriving*>& arriving,
                                  const RowBatch& rows) const {
  const std::vector<int> ids = replica_.column_ids();
  std::set<size_t> unchanged;
  for (const Arriving* row : arriving)
    unchanged.insert(row->unchanged.begin(), row->unchanged.end());
  const auto id_of = [&](size_t column) { return ids[column]; };
  const RowsByKey old = find_by_key(
      transaction, replica_.id(), mapped(key_, id_of), typed(transaction, leaving_, key_),
      concatenated({engine::stored::kIdentity}, mapped(unchanged, id_of)));
  if (contains(old.of_keys, duck::kNoRow)) throw missing_row();
  const duck::Indexes origins = mapped(arriving, [&](const Arriving* row) {
    return row->origin == duck::kNoRow ? duck::kNoRow : old.of_keys[row->origin];
  });
  std::vector<duck::Column> columns = rows.columns();
  size_t next = 1;
  for (const size_t column : unchanged) {
    const auto chosen = [&](uint32_t row) {
      return contains(arriving[row]->unchanged, column)
                 ? static_cast<uint32_t>(rows.rows()) + origins[row]
                 : row;
    };
    columns[column] =
        duck::Column::concatenated(std::array{columns[column], old.rows.column(next++)})
            .take(mapped(duck::first_indexes(rows.rows()), chosen));
  }
  columns.push_back(old.rows.column(0).take(origins));
  replace_rows(transaction, writer, old.addresses,
               {RowBatch(columns), concatenated(ids, {engine::stored::kIdentity})});
}

}  // namespace ingot::ingest
