#pragma once

#include <map>

#include "files/formats/json_parser.h"
#include "files/formats/records.h"

namespace ingot::files {

/// Makes the members of JSON objects the cells of rows. Each key keeps its position.
class JsonCells {
 public:
  explicit JsonCells(const Format& format)
      : string_kind_(format.type == FileType::Xml ? CellKind::Bare : CellKind::String),
        flattened_(format.flattened) {}

  /// Gives `record`, which has no cells yet, those of one value, or a problem. Returns whether the
  /// value is valid JSON.
  bool read(std::string_view json, Record& record);
  const Strings& keys() const { return keys_; }
  /// Forgets the later keys, such as those that only a rejected value has.
  void keep_first_keys(size_t count);

 private:
  size_t index_of(std::string_view key, size_t expected);
  void add_cells(Record& record, const JsonParser& object, const std::string& prefix, size_t depth);

  /// XML has only text, so its strings may spell values of any type.
  CellKind string_kind_;
  Strings flattened_;
  JsonParser parser_;
  /// One for each level of the objects that are flattened.
  std::deque<JsonParser> nested_parsers_;
  Strings keys_;
  std::map<std::string, size_t> indexes_;
};

}  // namespace ingot::files
