#include "sql/mapped_text.h"

#include <algorithm>

namespace ingot::sql {

void MappedText::mark(Offset source) {
  if (source != kNoOffset) marks_.push_back({static_cast<Offset>(text_.size()), source});
}

Offset MappedText::source_of(Offset generated) const {
  const auto after =
      std::upper_bound(marks_.begin(), marks_.end(), generated,
                       [](Offset at, const Mark& mark) { return at < mark.generated; });
  return after == marks_.begin() ? kNoOffset : std::prev(after)->source;
}

}  // namespace ingot::sql
