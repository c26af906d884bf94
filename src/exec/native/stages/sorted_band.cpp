#include "exec/native/stages/sorted_band.h"

#include "base/error.h"

namespace ingot::exec::native {

void SortedBand::load_below(int64_t count) {
  is_cut_below_ = true;
  before_cursor_ += count;
  size_ += count;
}

void SortedBand::load_above(int64_t count) {
  is_cut_above_ = true;
  size_ += count;
}

void SortedBand::load(Key key, int64_t count, uint32_t row) {
  if (entries_.empty() || key.order < lowest_) lowest_ = key.order;
  if (entries_.empty() || key.order > highest_) highest_ = key.order;
  entries_.try_emplace(std::string(key.exact), 0, row).first->second.count += count;
  size_ += count;
}

bool SortedBand::covers(Key key) const {
  return !is_below(key) && !(is_cut_above_ && key.order > highest_);
}

void SortedBand::add(Key key, int64_t weight, uint32_t row) {
  size_ += weight;
  if (is_below(key) || (covers(key) && key.exact < cursor_)) before_cursor_ += weight;
  if (!covers(key)) return;
  const auto entry = entries_.try_emplace(std::string(key.exact), 0, row).first;
  entry->second.count += weight;
  if (entry->second.count < 0) throw internal_error("a group has lost a value that it never had");
  if (entry->second.count == 0) entries_.erase(entry);
}

std::optional<uint32_t> SortedBand::at(int64_t rank) {
  auto entry = entries_.lower_bound(cursor_);
  int64_t before = before_cursor_;
  while (before > rank && entry != entries_.begin()) before -= (--entry)->second.count;
  while (entry != entries_.end() && before + entry->second.count <= rank)
    before += entry++->second.count;
  if (before > rank || entry == entries_.end()) return std::nullopt;
  cursor_ = entry->first;
  before_cursor_ = before;
  return entry->second.row;
}

}  // namespace ingot::exec::native
