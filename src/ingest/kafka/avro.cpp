#include "ingest/kafka/avro.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "base/digest.h"
#include "base/limits.h"
#include "duck/functions/debezium.h"
#include "files/formats/format.h"

namespace ingot::ingest {
namespace {

using Schema = nlohmann::json;

constexpr std::string_view kPrimitives = "null boolean int long float double bytes string";
/// Kafka Connect's name for each of Avro's logical times.
constexpr std::pair<std::string_view, const char*> kAvroTimes[] = {
    {"date", "io.debezium.time.Date"},
    {"time-millis", "io.debezium.time.Time"},
    {"time-micros", "io.debezium.time.MicroTime"},
    {"timestamp-millis local-timestamp-millis", "io.debezium.time.Timestamp"},
    {"timestamp-micros local-timestamp-micros", "io.debezium.time.MicroTimestamp"},
    {"timestamp-nanos local-timestamp-nanos", "io.debezium.time.NanoTimestamp"}};

std::string property(const Schema& schema, const char* key) {
  return schema.is_object() ? schema.value(key, "") : "";
}

const std::string& kind_of(const Schema& schema) {
  return (schema.is_string() ? schema : schema.at("type")).get_ref<const std::string&>();
}

/// Kafka Connect's name for the schema's logical type; empty if it has none.
std::string connect_name(const Schema& schema) {
  std::string name = property(schema, "connect.name");
  const std::string logical = property(schema, "logicalType");
  for (const auto& [names, own] : kAvroTimes) {
    if (name.empty() && !logical.empty() && is_one_of(logical, names)) name = own;
  }
  return name;
}

bool is_instant(const Schema& schema) {
  return property(schema, "logicalType").starts_with("timestamp") &&
         !schema.contains("connect.name");
}

Type column_type(const Schema& schema) {
  if (schema.is_array()) return Type("JSON");
  if (connect_name(schema) == "io.debezium.data.VariableScaleDecimal") return {};
  if (is_instant(schema)) return Type("TIMESTAMP WITH TIME ZONE");
  if (property(schema, "logicalType").starts_with("time-") && !schema.contains("connect.name"))
    return Type("TIME");
  if (Type type = duck::connect_logical_type(connect_name(schema)); type.is_known()) return type;
  if (property(schema, "logicalType") == "decimal")
    return duck::decimal_or_text(schema.value("precision", 38), schema.value("scale", 0));
  for (const auto& [kinds, type] : {std::pair("boolean", "BOOLEAN"),
                                    {"int", "INTEGER"},
                                    {"long", "BIGINT"},
                                    {"float double", "DOUBLE"},
                                    {"bytes fixed", "BLOB"},
                                    {"string enum null", "VARCHAR"}}) {
    if (is_one_of(kind_of(schema), kinds)) return Type(type);
  }
  return Type("JSON");
}

Error malformed_schema() { return files::bad_file("its schema is not one of Avro"); }

}  // namespace

class AvroSchema::Decoder {
 public:
  Decoder(const AvroSchema& schema, std::string_view bytes) : schema_(schema), rest_(bytes) {}

  std::string run() {
    value(schema_.root_, 0);
    if (!rest_.empty()) throw mismatch();
    return std::move(json_);
  }

 private:
  static Error mismatch() { return files::bad_file("its bytes do not fit its Avro schema"); }

  std::string_view bytes(int64_t size) {
    if (size < 0 || size > std::ssize(rest_)) throw mismatch();
    const std::string_view taken = rest_.substr(0, static_cast<size_t>(size));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // A zigzag varint: seven bits in each byte, with the sign in the lowest bit.
  int64_t integer() {
    uint64_t bits = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(bytes(1)[0]);
      bits |= static_cast<uint64_t>(byte & 0x7FU) << shift;
      if (byte < 0x80) return static_cast<int64_t>((bits >> 1U) ^ (0 - (bits & 1U)));
    }
    throw mismatch();
  }

  const Schema& chosen(const Schema& options) {
    const int64_t index = integer();
    if (index < 0 || index >= std::ssize(options)) throw mismatch();
    return options[static_cast<size_t>(index)];
  }

  void text(std::string_view content) {
    if (!is_utf8(content)) throw files::bad_file("one of its strings is not UTF-8");
    json_ += Schema(content).dump();
  }

  template <typename Float>
  void floating() {
    static_assert(std::endian::native == std::endian::little);
    Float number{};
    bytes(sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
    json_ += std::isnan(number)   ? "NaN"
             : std::isinf(number) ? (number > 0 ? "Infinity" : "-Infinity")
                                  : fmt::format("{}", number);
  }

  void whole_number(const Schema& schema) {
    const int64_t number = integer();
    const std::string name = schema.is_object() ? connect_name(schema) : "";
    if (!duck::connect_logical_type(name).is_known())
      return static_cast<void>(json_ += std::to_string(number));
    const auto time = duck::connect_time_text(number, name);
    if (!time) throw files::bad_file("one of its times is out of range");
    text(*time + (is_instant(schema) && !time->ends_with("infinity") ? "+00:00" : ""));
  }

  void decimal(std::string_view unscaled, int64_t scale) {
    const auto number = duck::unscaled_decimal_text(unscaled, scale);
    if (!number) throw mismatch();
    json_ += *number;
  }

  void binary(const Schema& schema, std::string_view content) {
    property(schema, "logicalType") == "decimal" ? decimal(content, schema.value("scale", 0))
                                                 : text(escaped_bytes(content));
  }

  void close(char bracket) {
    json_.back() == ',' ? json_.back() = bracket : (json_ += bracket).back();
  }

  void record(const Schema& schema, size_t depth) {
    if (connect_name(schema) == "io.debezium.data.VariableScaleDecimal") {
      const int64_t scale = integer();
      return decimal(bytes(integer()), scale);
    }
    json_ += '{';
    for (const Schema& field : schema.at("fields")) {
      json_.append(field.at("name").dump()).append(":");
      value(field.at("type"), depth + 1);
      json_ += ',';
    }
    close('}');
  }

  // A block with a negative count gives its size in bytes too.
  void collection(const Schema& schema, size_t depth) {
    const bool is_map = kind_of(schema) == "map";
    json_ += is_map ? '{' : '[';
    while (int64_t count = integer()) {
      if (count < 0) integer();
      for (; count != 0; count += count < 0 ? 1 : -1) {
        if (is_map) text(bytes(integer()));
        if (is_map) json_ += ':';
        value(schema.at(is_map ? "values" : "items"), depth + 1);
        json_ += ',';
      }
    }
    close(is_map ? '}' : ']');
  }

  void value(const Schema& written, size_t depth) {
    constexpr size_t kMostBytes = 64 * limits::kMebibyte;
    if (depth > limits::kNesting)
      throw files::bad_file(limits::exceeded("it", limits::kNesting, "level"));
    if (json_.size() > kMostBytes)
      throw files::bad_file(limits::exceeded("as JSON, it", kMostBytes, "byte"));
    const Schema& schema = schema_.resolved(written);
    if (schema.is_array()) return value(chosen(schema), depth + 1);
    const std::string& kind = kind_of(schema);
    if (kind == "null") return static_cast<void>(json_ += "null");
    if (kind == "boolean") return static_cast<void>(json_ += bytes(1)[0] == 0 ? "false" : "true");
    if (kind == "int" || kind == "long") return whole_number(schema);
    if (kind == "float") return floating<float>();
    if (kind == "double") return floating<double>();
    if (kind == "string") return text(bytes(integer()));
    if (kind == "bytes") return binary(schema, bytes(integer()));
    if (kind == "fixed") return binary(schema, bytes(schema.at("size").get<int64_t>()));
    if (kind == "enum") return text(chosen(schema.at("symbols")).get<std::string>());
    if (kind == "array" || kind == "map") return collection(schema, depth);
    record(schema, depth);
  }

  const AvroSchema& schema_;
  std::string_view rest_;
  std::string json_;
};

AvroSchema::AvroSchema(const std::string& text) try : root_(Schema::parse(text)) {
  note_names(root_, "", 0);
} catch (const Schema::exception&) {
  throw malformed_schema();
}

// Records each named type, and qualifies each reference to one with its namespace.
void AvroSchema::note_names(Schema& schema, const std::string& space, size_t depth) {
  const auto qualified = [](const std::string& name, const std::string& in) {
    return in.empty() || name.find('.') != std::string::npos ? name : in + "." + name;
  };
  if (depth > limits::kNesting) throw malformed_schema();
  if (schema.is_string()) {
    if (named_.contains(qualified(schema, space))) schema = qualified(schema, space);
    if (!named_.contains(schema) && !is_one_of(kind_of(schema), kPrimitives))
      throw files::bad_file("its schema refers to " + kind_of(schema) +
                            ", which is defined in another");
  } else if (schema.is_array()) {
    for (Schema& branch : schema) note_names(branch, space, depth + 1);
  } else if (!schema.at("type").is_string() ||
             !is_one_of(kind_of(schema), "record error enum fixed array map")) {
    note_names(schema["type"], space, depth + 1);
  } else if (is_one_of(kind_of(schema), "array map")) {
    note_names(schema.at(kind_of(schema) == "map" ? "values" : "items"), space, depth + 1);
  } else {
    const std::string name = qualified(schema.at("name"), schema.value("namespace", space));
    named_[name] = &schema;
    if (is_one_of(kind_of(schema), "enum fixed")) return;
    for (Schema& field : schema.at("fields"))
      note_names(field.at("type"),
                 name.substr(0, name.rfind('.') == std::string::npos ? 0 : name.rfind('.')),
                 depth + 1);
  }
}

const Schema& AvroSchema::resolved(const Schema& schema) const {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every schema is a part of this one.
  if (schema.is_array()) return schema;
  const Schema& type = schema.is_string() ? schema : schema.at("type");
  if (!type.is_string()) return resolved(type);
  const auto named = named_.find(type.get_ref<const std::string&>());
  return named == named_.end() ? schema : *named->second;
}

const Schema& AvroSchema::unwrapped(const Schema& schema) const {
  const Schema& own = resolved(schema);
  if (!own.is_array() ||
      own.size() - static_cast<size_t>(std::ranges::count(own, Schema("null"))) != 1)
    return own;
  return resolved(own[0] == "null" ? own[1] : own[0]);
}

std::string AvroSchema::to_json(std::string_view bytes) const try {
  return Decoder(*this, bytes).run();
} catch (const Schema::exception&) {
  throw malformed_schema();
}

Fields AvroSchema::fields(const std::string& inner) const try {
  const auto fields_of = [](const Schema& record) {
    return record.is_object() ? record.value("fields", Schema::array()) : Schema::array();
  };
  Schema listed = fields_of(unwrapped(root_));
  for (const Schema& field : inner.empty() ? Schema::array() : listed) {
    if (field.at("name") == inner) listed = fields_of(unwrapped(field.at("type")));
  }
  Fields fields;
  for (const Schema& field : listed)
    fields.push_back({field.at("name"), column_type(unwrapped(field.at("type")))});
  return fields;
} catch (const Schema::exception&) {
  throw malformed_schema();
}

}  // namespace ingot::ingest
