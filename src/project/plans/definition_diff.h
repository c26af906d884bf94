#pragma once

#include "base/text.h"

namespace ingot::project {

struct ChangedLine {
  enum class Side { Removed, Added } side;
  std::string text;
};

/// The lines that only one of two texts has, in order. Blanks at their ends do not count.
std::vector<ChangedLine> changed_lines(const std::string& before, const std::string& after);

}  // namespace ingot::project
