#include "ingest/kafka/upserts.h"

#include <unordered_map>

#include "base/ranges.h"
#include "ingest/sources/batch_writes.h"

namespace ingot::ingest {
namespace {

using duck::Indexes;
using duck::kNoRow;

/// As the source of an unchanged value: the key's stored row.
constexpr uint32_t kStoredRow = kNoRow - 1;

/// The last event of one key.
struct Outcome {
  const Event* event = nullptr;
  /// kNoRow for a delete.
  uint32_t row = kNoRow;
  /// For each column id whose value the event left out: the row that has it.
  std::map<int, uint32_t> sources;
};

// Offsets order one partition. A key moves to another when partitions are added, and then only
// the times tell which message is later.
bool is_older(const Event& event, int64_t partition, std::optional<duck::Int128> micros) {
  const std::optional<Time> time = event.message->time();
  return event.message->partition() != partition && time && micros && to_micros(*time) < *micros;
}

/// Reduces a batch's events to the last one of each key, and writes those.
class Upserter {
 public:
  Upserter(Transaction& transaction, const catalog::Object& table, const Events& events)
      : transaction_(transaction),
        table_(table),
        events_(events),
        writer_(transaction, table.id, "COPY") {}

  void add(const Event& event, uint32_t row) {
    if (event.action == Event::Action::Truncate) return truncate();
    if (event.action == Event::Action::Write && row == kNoRow) return;
    if (!event.key) return keyless_.push_back(row);
    const auto [entry, is_first] = indexes_.try_emplace(*event.key, outcomes_.size());
    Outcome& last = is_first ? outcomes_.emplace_back() : outcomes_[entry->second];
    const std::optional<Time> time = is_first ? std::nullopt : last.event->message->time();
    if (time && is_older(event, last.event->message->partition(), to_micros(*time))) return;
    Outcome next{&event, row};
    for (const size_t key : event.unchanged) {
      const catalog::Column* column = column_like(events_.column_name(key));
      if (!column) continue;
      next.sources[column->id] = is_first                            ? kStoredRow
                                 : last.sources.contains(column->id) ? last.sources[column->id]
                                                                     : last.row;
      unchanged_.insert(column->id);
    }
    last = std::move(next);
  }

  int64_t write(const storage::BatchRows& rows) {
    const RowsByKey old = stored_rows();
    const auto partitions = old.rows.column(1).cast(Type("BIGINT")).integers();
    const auto times = old.rows.column(2).integers();
    std::vector<bool> stays(old.addresses.size());
    Indexes written = keyless_;
    Indexes replaced(keyless_.size(), kNoRow);
    std::vector<const Outcome*> winners(keyless_.size());
    for (size_t i = 0; i < outcomes_.size(); ++i) {
      const uint32_t stored = old.of_keys[i];
      if (stored != kNoRow &&
          is_older(*outcomes_[i].event, static_cast<int64_t>(partitions[stored].value_or(-1)),
                   times[stored])) {
        stays[stored] = true;
      } else if (outcomes_[i].row != kNoRow) {
        written.push_back(outcomes_[i].row);
        replaced.push_back(stored);
        winners.push_back(&outcomes_[i]);
      }
    }
    std::vector<duck::Column> columns = rows.batch.with_rows(written).columns();
    size_t next = 3;
    for (const int id : unchanged_) {
      const auto position = static_cast<size_t>(std::ranges::find(rows.stored_columns, id) -
                                                rows.stored_columns.begin());
      columns[position] = duck::Column::concatenated(
                              std::array{rows.batch.column(position), old.rows.column(next++)})
                              .take(value_rows(id, winners, written, replaced, rows.batch.rows()));
    }
    columns.push_back(old.rows.column(0).take(replaced));
    const Indexes leaving =
        filtered(duck::first_indexes(stays.size()), [&](uint32_t row) { return !stays[row]; });
    replace_rows(
        transaction_, writer_, mapped(leaving, [&](uint32_t row) { return old.addresses[row]; }),
        {duck::RowBatch(columns), concatenated(rows.stored_columns, {engine::stored::kIdentity})});
    return unknown_values_;
  }

 private:
  const catalog::Column* column_like(const std::string& name) const {
    if (const catalog::Column* exact = table_.find_column(name)) return exact;
    const auto near = std::ranges::find_if(table_.columns, [&](const catalog::Column& column) {
      return files::loose_key(column.name) == files::loose_key(name);
    });
    return near == table_.columns.end() ? nullptr : &*near;
  }

  void truncate() {
    writer_.remove(nullptr);
    indexes_.clear();
    outcomes_.clear();
    keyless_.clear();
  }

  /// The stored rows of the batch's keys: their identities, partitions and times, and then the
  /// unchanged columns.
  RowsByKey stored_rows() {
    const auto id_of = [&](const char* name) { return table_.column({{name}}).id; };
    const auto keys =
        mapped(outcomes_, [](const Outcome& outcome) -> std::optional<std::string_view> {
          return outcome.event->key;
        });
    return find_by_key(transaction_, table_.id, {id_of(message_column::kKey)},
                       duck::RowBatch({duck::Column::of_texts(keys)}),
                       concatenated({engine::stored::kIdentity, id_of(message_column::kPartition),
                                     id_of(message_column::kTime)},
                                    std::vector(unchanged_.begin(), unchanged_.end())));
  }

  /// For each written row, the index of its value of `column` in the new rows followed by the
  /// stored ones.
  Indexes value_rows(int column, const std::vector<const Outcome*>& winners, Indexes written,
                     const Indexes& replaced, size_t new_rows) {
    for (size_t i = 0; i < written.size(); ++i) {
      if (!winners[i] || !winners[i]->sources.contains(column)) continue;
      const uint32_t source = winners[i]->sources.at(column);
      written[i] = source != kStoredRow    ? source
                   : replaced[i] == kNoRow ? kNoRow
                                           : static_cast<uint32_t>(new_rows) + replaced[i];
      unknown_values_ += written[i] == kNoRow ? 1 : 0;
    }
    return written;
  }

  Transaction& transaction_;
  const catalog::Object& table_;
  const Events& events_;
  storage::Writer writer_;
  std::vector<Outcome> outcomes_;
  std::unordered_map<std::string_view, size_t> indexes_;
  Indexes keyless_;
  std::set<int> unchanged_;
  int64_t unknown_values_ = 0;
};

}  // namespace

int64_t upsert(Transaction& transaction, const catalog::Object& table, const Events& events,
               const Indexes& rows_of_events, const storage::BatchRows& rows) {
  Upserter upserter(transaction, table, events);
  for (size_t i = 0; i < rows_of_events.size(); ++i)
    upserter.add(events.all()[i], rows_of_events[i]);
  return upserter.write(rows);
}

}  // namespace ingot::ingest
