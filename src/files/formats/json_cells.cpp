#include "files/formats/json_cells.h"

namespace ingot::files {
namespace {

// A cell points into the file, unless the value has escapes.
Cell json_cell(const JsonParser::Member& member, Record& record, CellKind string_kind) {
  const std::string_view value = member.written;
  if (value == "null") return {};
  if (value[0] != '"')
    return {value, value[0] == '{' || value[0] == '[' ? CellKind::Nested : CellKind::Exact};
  const bool has_escapes = member.string.size() + 2 != value.size();
  return {has_escapes ? record.rewritten.emplace_back(member.string)
                      : value.substr(1, member.string.size()),
          string_kind};
}

}  // namespace

bool JsonCells::read(std::string_view json, Record& record) {
  record.problem = parser_.parse(json);
  if (!record.problem.empty()) return false;
  add_cells(record, parser_, "", 0);
  return true;
}

void JsonCells::keep_first_keys(size_t count) {
  for (; keys_.size() > count; keys_.pop_back()) indexes_.erase(lower(trim(keys_.back())));
}

size_t JsonCells::index_of(std::string_view key, size_t expected) {
  if (expected < keys_.size() && keys_[expected] == key) return expected;
  const auto [entry, is_new] = indexes_.try_emplace(lower(trim(key)), keys_.size());
  if (is_new) keys_.emplace_back(key);
  return entry->second;
}

void JsonCells::add_cells(Record& record, const JsonParser& object, const std::string& prefix,
                          size_t depth) {
  size_t index = 0;
  for (const auto& member : object.members()) {
    const std::string_view key =
        prefix.empty() ? member.key : record.rewritten.emplace_back(prefix).append(member.key);
    const bool flattens = !flattened_.empty() &&
                          (!prefix.empty() || flattened_[0] == "*" || find_name(flattened_, key));
    if (flattens && member.written[0] == '{') {
      if (nested_parsers_.size() == depth) nested_parsers_.emplace_back();
      if (nested_parsers_[depth].parse(member.written).empty())
        add_cells(record, nested_parsers_[depth], std::string(key) + "_", depth + 1);
    } else if (!flattens || member.written != "null") {
      index = index_of(key, index);
      require_bounded(record, 0, index + 1);
      record.cells.resize(std::max(record.cells.size(), index + 1));
      if (record.cells[index].kind != CellKind::Null)
        record.problem = "it has the key " + keys_[index] + " twice";
      record.cells[index++] = json_cell(member, record, string_kind_);
    }
  }
}

}  // namespace ingot::files
