#include "storage/index/index_cache.h"

#include <utility>

#include "base/ranges.h"
#include "engine/stored_names.h"

namespace ingot::storage {
namespace {

// Without a column's copy a read is merely slower, where without an index it is a scan.
size_t budget_for(CacheEntry::Kind kind, size_t memory_limit) {
  constexpr size_t kMostColumnBytes = size_t{512} << 20;
  return kind == CacheEntry::Kind::Index ? memory_limit / 4
                                         : std::min(memory_limit / 8, kMostColumnBytes);
}

}  // namespace

std::vector<Coverage::Mark> Coverage::marks_at(const TableAccess& access,
                                               const duck::Addresses& addresses) {
  using engine::stored_name;
  const Strings columns{stored_name(engine::stored::kIdentity),
                        stored_name(engine::stored::kWrittenIn)};
  const duck::RowBatch rows = access.table.fetch(access.table.positions(columns), addresses);
  return mapped(duck::first_indexes(rows.rows()), [&](uint32_t row) {
    return Mark{addresses[row], rows.column(0).numbers()[row], rows.column(1).numbers()[row]};
  });
}

size_t Coverage::still_valid(const TableAccess& access, size_t known) {
  const duck::Generation::Change change = access.generation.since(generation_);
  if (change == duck::Generation::Change::None) return known;
  if (change == duck::Generation::Change::Replaced) marks_.clear();
  const auto is_in_place = [&](const Mark& mark) {
    return mark.address < access.end && marks_at(access, {mark.address})[0] == mark;
  };
  marks_.erase(std::ranges::partition_point(marks_, is_in_place), marks_.end());
  generation_ = access.generation;
  return marks_.empty() ? 0 : std::min<size_t>(known, marks_.back().address + 1);
}

void Coverage::extend(const TableAccess& access) {
  if (!access.is_versioned) return;
  duck::Addresses lasts;
  for (const auto& [start, end] : access.table.row_groups()) {
    if (start < end && end < access.end && (marks_.empty() || marks_.back().address < start))
      lasts.push_back(end - 1);
  }
  if (!lasts.empty()) append(marks_, marks_at(access, lasts));
}

bool CacheEntry::is_wanted_again(const TableAccess& access) {
  constexpr int64_t kScansPerBuild = 8;
  if (first_transaction_ == 0) first_transaction_ = access.transaction;
  return first_transaction_ != access.transaction || ++times_wanted_ > kScansPerBuild;
}

std::shared_ptr<CacheEntry> IndexCache::find_or_add(const TableAccess& access,
                                                    CacheEntry::Kind kind, const Strings& columns,
                                                    std::string_view expression,
                                                    std::shared_ptr<CacheEntry> (*make)()) {
  constexpr int64_t kUsesPerSweep = 1000;
  std::string name = access.name.back() + static_cast<char>('a' + static_cast<int>(kind));
  for (const auto& column : columns) name.append(column).append(" ");
  name.append(expression);
  const std::scoped_lock lock(mutex_);
  if (++uses_ >= next_sweep_) {
    drop_those_of_gone_tables();
    next_sweep_ = uses_ + kUsesPerSweep + std::ssize(entries_);
  }
  std::shared_ptr<CacheEntry>& entry = entries_[name];
  if (!entry) {
    entry = make();
    entry->description_ = {kind, access.owner, access.name.back(), columns};
  }
  if (std::exchange(entry->last_transaction_, access.transaction) != access.transaction)
    entry->earlier_use_ = entry->last_use_;
  entry->last_use_ = uses_;
  return entry;
}

bool IndexCache::try_resize(const TableAccess& access, CacheEntry& entry, size_t rows,
                            size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (!entry.is_listed_) return false;
  CacheEntry::Description& own = entry.description_;
  const size_t budget = budget_for(own.kind, access.memory_limit);
  size_t total = bytes_[own.kind] - own.bytes + bytes;
  std::map<int64_t, Entries::iterator> idle;
  for (auto other = entries_.begin(); total > budget && other != entries_.end(); ++other) {
    const CacheEntry::Description& described = other->second->description_;
    if (described.kind == own.kind && described.bytes > 0 &&
        other->second->last_use_ < entry.earlier_use_)
      idle.emplace(other->second->last_use_, other);
  }
  auto last = idle.begin();
  for (; total > budget && last != idle.end(); ++last)
    total -= last->second->second->description_.bytes;
  if (total > budget && bytes > 0) return false;
  for (auto victim = idle.begin(); victim != last; ++victim) drop(victim->second);
  bytes_[own.kind] = total;
  std::tie(own.rows, own.bytes) = std::pair(rows, bytes);
  return true;
}

IndexCache::Entries::iterator IndexCache::drop(Entries::iterator entry) {
  entry->second->is_listed_ = false;
  bytes_[entry->second->description_.kind] -= entry->second->description_.bytes;
  return entries_.erase(entry);
}

// Only the cache hands out entries, so one that has no other owner is not in use.
void IndexCache::drop_those_of_gone_tables() {
  const auto is_gone = [](const std::shared_ptr<CacheEntry>& entry) {
    if (entry.use_count() > 1) return false;
    const std::unique_lock lock(entry->mutex_, std::try_to_lock);
    return lock && entry->coverage_.is_gone();
  };
  for (auto entry = entries_.begin(); entry != entries_.end();)
    entry = is_gone(entry->second) ? drop(entry) : std::next(entry);
}

void IndexCache::clear() {
  const std::scoped_lock lock(mutex_);
  while (!entries_.empty()) drop(entries_.begin());
}

std::vector<CacheEntry::Description> IndexCache::contents() {
  const std::scoped_lock lock(mutex_);
  drop_those_of_gone_tables();
  std::vector<CacheEntry::Description> all;
  for (const auto& [name, entry] : entries_) {
    if (entry->description_.rows > 0) all.push_back(entry->description_);
  }
  return all;
}

}  // namespace ingot::storage
