#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "base/type.h"

namespace ingot::ingest {

/// Decodes Avro's binary encoding to JSON, with logical types spelt as a load reads them. Debian's
/// Avro library ignores those, and trusts the lengths in its input.
class AvroSchema {
 public:
  /// The constructor and `to_json` throw a data error for malformed input.
  explicit AvroSchema(const std::string& text);
  std::string to_json(std::string_view bytes) const;

  AvroSchema(const AvroSchema&) = delete;
  AvroSchema& operator=(const AvroSchema&) = delete;
  ~AvroSchema() = default;

  /// The fields of the record, or of the record in its field `inner`. Some types are unknown.
  Fields fields(const std::string& inner = "") const;

 private:
  class Decoder;

  void note_names(nlohmann::json& schema, const std::string& space, size_t depth);
  /// Follows a name to its definition.
  const nlohmann::json& resolved(const nlohmann::json& schema) const;
  /// Like `resolved`, but also takes the one branch of a union that is not null.
  const nlohmann::json& unwrapped(const nlohmann::json& schema) const;

  nlohmann::json root_;
  std::map<std::string, const nlohmann::json*> named_;
};

}  // namespace ingot::ingest
