#include "storage/index/version_reader.h"

#include "base/ranges.h"
#include "storage/clones.h"
#include "storage/index/weighted_rows.h"
#include "storage/versions.h"

namespace ingot::storage {
namespace {

using duck::Addresses;
using duck::RowBatch;

// Those of the rows whose stamp is after the version `after`, up to and including `through`.
Addresses stamped_within(TableReader& reader, const Addresses& addresses, int stamp, Version after,
                         Version through) {
  if (addresses.empty()) return addresses;
  const RowBatch stamps = reader.read({stored_name(stamp)}, addresses);
  const std::span<const Version> versions = stamps.column(0).numbers();
  return chosen(addresses, filtered(duck::first_indexes(versions.size()), [&](uint32_t row) {
                  return versions[row] > after && versions[row] <= through;
                }));
}

RowBatch read_columns(TableReader& reader, const plan::Scan& scan, const Addresses& addresses) {
  if (addresses.empty()) return {};
  return reader.read(mapped(scan.stored_columns, stored_name), addresses);
}

// The rows written after the version `after` that the table had in `state`, and has since lost.
RowBatch since_removed(Transaction& transaction, const plan::Scan& scan, Version after,
                       const catalog::TableState& state) {
  if (transaction.catalog().state(scan.table).deleted == state.deleted) return {};
  TableReader removed = TableReader::removed(transaction, scan.table);
  const Addresses later = removed.stamped_after(stored::kRemovedIn, state.version);
  return read_columns(removed, scan,
                      stamped_within(removed, later, stored::kWrittenIn, after, state.version));
}

Addresses written_by(Transaction& transaction, TableReader& live, ObjectId table,
                     const Addresses& addresses, const catalog::TableState& state) {
  if (transaction.catalog().state(table).inserted == state.inserted) return addresses;
  return stamped_within(live, addresses, stored::kWrittenIn, -1, state.version);
}

}  // namespace

RowBatch read_change(Transaction& transaction, const plan::Scan& scan,
                     const catalog::TableState& from, const catalog::TableState& to) {
  if (const ObjectId backing = backing_table(transaction.catalog(), scan.table);
      backing != scan.table)
    return read_change(transaction, {backing, scan.stored_columns}, from, to);
  std::vector<RowBatch> parts(1);
  if (to.inserted > from.inserted) {
    TableReader live = TableReader::live(transaction, scan.table);
    const Addresses later = live.stamped_after(stored::kWrittenIn, from.version);
    parts.push_back(weighted(
        read_columns(live, scan, written_by(transaction, live, scan.table, later, to)), 1));
    parts.push_back(weighted(since_removed(transaction, scan, from.version, to), 1));
  }
  if (to.deleted > from.deleted) {
    TableReader removed = TableReader::removed(transaction, scan.table);
    Addresses gone = removed.stamped_after(stored::kRemovedIn, from.version);
    if (transaction.catalog().state(scan.table).deleted > to.deleted)
      gone = stamped_within(removed, gone, stored::kRemovedIn, from.version, to.version);
    gone = stamped_within(removed, gone, stored::kWrittenIn, -1, from.version);
    parts.push_back(weighted(read_columns(removed, scan, gone), -1));
  }
  return RowBatch::concatenated(parts);
}

RowBatch find_rows(Transaction& transaction, const plan::Scan& scan,
                   const catalog::TableState& state, const IndexKey& key, const RowBatch& keys,
                   Quota* quota) {
  if (const ObjectId backing = backing_table(transaction.catalog(), scan.table);
      backing != scan.table)
    return find_rows(transaction, {backing, scan.stored_columns}, state, key, keys, quota);
  TableReader live = TableReader::live(transaction, scan.table);
  const Addresses found =
      written_by(transaction, live, scan.table, live.find(key, keys, quota), state);
  return RowBatch::concatenated(
      {read_columns(live, scan, found), since_removed(transaction, scan, -1, state)});
}

}  // namespace ingot::storage
