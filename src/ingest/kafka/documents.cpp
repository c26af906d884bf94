#include "ingest/kafka/documents.h"

#include "base/ranges.h"
#include "connectors/kafka/schema_registry.h"

namespace ingot::ingest {
namespace {

using files::FileType;

/// The schema registry's frame: a zero byte, and the schema's id in four bytes.
constexpr size_t kFrameBytes = 5;

bool is_framed(std::string_view bytes) { return bytes.size() >= kFrameBytes && bytes[0] == '\0'; }

}  // namespace

void DocumentReader::start_batch() {
  constexpr size_t kMostBlocks = 100;
  std::erase_if(registered_, [](const auto& entry) { return !entry.second; });
  if (blocks_.size() > kMostBlocks) blocks_.clear();
}

const DocumentReader::Registered& DocumentReader::registered(std::string_view framed) {
  if (!is_framed(framed)) throw files::bad_file("it does not begin with the id of an Avro schema");
  int64_t id = 0;
  for (const char byte : framed.substr(1, kFrameBytes - 1))
    id = id * 256 + static_cast<unsigned char>(byte);
  if (!registered_.contains(id)) {
    const auto text = id > INT32_MAX ? std::nullopt : kafka::fetch_schema(settings_, id);
    registered_.emplace(id, text ? std::make_unique<Registered>(*text) : nullptr);
  }
  if (!registered_[id]) throw files::bad_file(fmt::format("the registry has no schema {}", id));
  return *registered_[id];
}

void DocumentReader::parse(std::string_view json) {
  if (const std::string problem = parser_.parse(json); !problem.empty())
    throw files::bad_file(problem);
}

std::string_view DocumentReader::member(std::string_view name) const {
  const auto found = std::ranges::find(parser_.members(), name, &files::JsonParser::Member::key);
  return found == parser_.members().end() || found->written == "null" ? std::string_view()
                                                                      : found->written;
}

// Kafka Connect writes the schema first. A registry's JSON serializer writes a frame.
std::string_view DocumentReader::unwrap(std::string_view& json) {
  json = trim(is_framed(json) ? json.substr(kFrameBytes) : json);
  if (!json.starts_with('{') || !trim(json.substr(1)).starts_with("\"schema\"") ||
      !parser_.parse(json).empty() || parser_.members().size() != 2 ||
      parser_.members()[1].key != "payload" || parser_.members()[0].written[0] == '"')
    return {};
  json = parser_.members()[1].written;
  return member("schema");
}

// An envelope's block describes the row in its field `after`.
const DocumentReader::SchemaBlock& DocumentReader::block_of(std::string_view text) try {
  if (const auto known = blocks_.find(text); known != blocks_.end()) return known->second;
  nlohmann::json fields = nlohmann::json::parse(text).value("fields", nlohmann::json::array());
  for (const auto& field : nlohmann::json(fields)) {
    if (field.at("field") == "after" && field.contains("fields")) fields = field["fields"];
  }
  SchemaBlock block;
  for (const auto& schema : fields) {
    const duck::ConnectField field = duck::connect_field(schema);
    block.fields.push_back({schema.at("field"), field.type});
    if (field.decode) block.encoded[block.fields.back().name] = field;
  }
  return blocks_.emplace(text, std::move(block)).first->second;
} catch (const nlohmann::json::exception&) {
  throw files::bad_file("its schema block is not one of Kafka Connect");
}

Document DocumentReader::decoded(std::string_view json, std::string_view block, Texts& texts) {
  if (block.empty() || !json.starts_with('{')) return {json};
  const SchemaBlock& schema = block_of(block);
  if (schema.encoded.empty()) return {json, &schema.fields};
  parse(json);
  const Strings members = mapped(parser_.members(), [&](const files::JsonParser::Member& member) {
    const auto field = schema.encoded.find(member.key);
    return nlohmann::json(member.key).dump() + ":" +
           (field == schema.encoded.end() ? std::string(member.written)
                                          : field->second.decode(member.written));
  });
  return {texts.emplace_back("{" + join(members, ",") + "}"), &schema.fields};
}

Document DocumentReader::value(std::string_view bytes, FileType type, Texts& texts) {
  if (type == FileType::Avro) {
    const Registered& avro = registered(bytes);
    return {texts.emplace_back(avro.schema.to_json(bytes.substr(kFrameBytes))), &avro.fields};
  }
  const std::string_view block = unwrap(bytes);
  return decoded(bytes, block, texts);
}

DebeziumEvent DocumentReader::debezium_event(std::string_view bytes, FileType type, Texts& texts) {
  const Fields* types = type == FileType::Avro ? &registered(bytes).row_fields : nullptr;
  const std::string_view block = types ? std::string_view() : unwrap(bytes);
  parse(types ? value(bytes, type, texts).json : bytes);
  if (bytes == "null") return {"d"};
  const std::string operation = replace_all(member("op"), "\"", "");
  const auto [before, after] = std::pair(member("before"), member("after"));
  if (types) return {operation, {before, types}, {after, types}};
  return {operation, decoded(before, block, texts), decoded(after, block, texts)};
}

// A key such as a Java long may begin with a zero byte too.
std::string DocumentReader::key(std::string_view bytes, FileType type) {
  if (type == FileType::Avro && is_framed(bytes)) {
    try {
      return registered(bytes).schema.to_json(bytes.substr(kFrameBytes));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Data) throw;
    }
  }
  std::string_view payload = bytes;
  return as_readable(bytes.starts_with('{') && !unwrap(payload).empty() ? payload : bytes);
}

}  // namespace ingot::ingest
