#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace ingot {

template <typename Range, typename Function>
auto mapped(const Range& range, const Function& function) {
  std::vector<std::decay_t<decltype(function(*range.begin()))>> result;
  result.reserve(range.size());
  for (const auto& element : range) result.push_back(function(element));
  return result;
}

template <typename T, typename Predicate>
std::vector<T> filtered(std::vector<T> elements, Predicate keep) {
  std::erase_if(elements, [&](const T& element) { return !keep(element); });
  return elements;
}

template <typename T>
void append(std::vector<T>& elements, const std::vector<T>& more) {
  elements.insert(elements.end(), more.begin(), more.end());
}

template <typename T>
std::vector<T> concatenated(std::vector<T> elements, const std::vector<T>& more) {
  append(elements, more);
  return elements;
}

template <typename Range, typename T>
bool contains(const Range& range, const T& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

}  // namespace ingot
