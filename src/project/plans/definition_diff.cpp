#include "project/plans/definition_diff.h"

#include <deque>
#include <map>
#include <optional>
#include "base/ranges.h"

namespace ingot::project {
namespace {

Strings lines_of(const std::string& text) {
  Strings lines =
      mapped(split(text, '\n'), [](const std::string& line) { return std::string(trim(line)); });
  std::erase(lines, "");
  return lines;
}

}  // namespace

// Each old line is paired with its next occurrence, and the longest increasing subsequence of those
// pairs counts as unchanged.
std::vector<ChangedLine> changed_lines(const std::string& before, const std::string& after) {
  const Strings old_lines = lines_of(before);
  const Strings new_lines = lines_of(after);
  std::map<std::string, std::deque<size_t>> places;
  for (size_t j = 0; j < new_lines.size(); ++j) places[new_lines[j]].push_back(j);
  struct Pair {
    size_t old_line;
    size_t new_line;
    std::optional<size_t> previous;
  };
  std::vector<Pair> pairs;
  std::vector<size_t> run_ends;
  for (size_t i = 0; i < old_lines.size(); ++i) {
    std::deque<size_t>& left = places[old_lines[i]];
    if (left.empty()) continue;
    const auto end = std::ranges::lower_bound(run_ends, left.front(), {},
                                              [&](size_t at) { return pairs[at].new_line; });
    pairs.push_back(
        {i, left.front(), end == run_ends.begin() ? std::nullopt : std::optional(*(end - 1))});
    end == run_ends.end() ? run_ends.push_back(pairs.size() - 1)
                          : static_cast<void>(*end = pairs.size() - 1);
    left.pop_front();
  }
  std::deque<Pair> kept{{old_lines.size(), new_lines.size()}};
  if (!run_ends.empty()) kept.front().previous = run_ends.back();
  while (const std::optional<size_t> previous = kept.front().previous)
    kept.push_front(pairs[*previous]);
  std::vector<ChangedLine> changes;
  size_t i = 0;
  size_t j = 0;
  for (const Pair& pair : kept) {
    for (; i < pair.old_line; ++i) changes.push_back({ChangedLine::Side::Removed, old_lines[i]});
    for (; j < pair.new_line; ++j) changes.push_back({ChangedLine::Side::Added, new_lines[j]});
    ++i;
    ++j;
  }
  return changes;
}

}  // namespace ingot::project
