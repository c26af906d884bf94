#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace ingot::exec::native {

/// A range of a sorted bag of values, with only counts of the values below and above it. It finds
/// the value of a given rank in as many steps as that is away from the rank last asked for.
class SortedBand {
 public:
  /// A value's sort key, and a longer one that also tells 0.0 from -0.0.
  struct Key {
    std::string_view order;
    std::string_view exact;
  };

  /// The `load` functions fill the band. `row` is what `at` returns for the value.
  void load_below(int64_t count);
  void load_above(int64_t count);
  void load(Key key, int64_t count, uint32_t row);

  bool covers(Key key) const;
  /// Adds or removes copies of a value. `row` is used only if the band covers it.
  void add(Key key, int64_t weight, uint32_t row);
  int64_t size() const { return size_; }
  /// Ranks count from zero. Unset if the value is outside the band.
  std::optional<uint32_t> at(int64_t rank);

 private:
  struct Entry {
    int64_t count = 0;
    uint32_t row = 0;
  };

  bool is_below(Key key) const { return is_cut_below_ && key.order < lowest_; }

  std::map<std::string, Entry, std::less<>> entries_;
  std::string lowest_;
  std::string highest_;
  bool is_cut_below_ = false;
  bool is_cut_above_ = false;
  int64_t size_ = 0;
  /// `before_cursor_` counts the values that are below the band or less than the cursor.
  std::string cursor_;
  int64_t before_cursor_ = 0;
};

}  // namespace ingot::exec::native
