#include "contract/model/contract.h"

#include <filesystem>
#include <regex>

#include "base/ranges.h"
#include "contract/model/keys.h"
#include "contract/model/odcs.h"
#include "files/formats/header.h"

namespace ingot::contract {
namespace {

constexpr std::pair<std::string_view, const char*> kTypes[] = {
    {"string text char varchar json", "VARCHAR"},
    {"tinyint byte", "TINYINT"},
    {"smallint short", "SMALLINT"},
    {"int integer int32", "INTEGER"},
    {"bigint long int64", "BIGINT"},
    {"float float32 real", "FLOAT"},
    {"double float64 number decimal numeric", "DOUBLE"},
    {"boolean bool", "BOOLEAN"},
    {"date", "DATE"},
    {"binary", "BLOB"},
    {"array", "VARCHAR[]"},
    {"timestamp datetime timestamp_ntz", "TIMESTAMP"},
    {"timestamp_tz timestamptz", "TIMESTAMP WITH TIME ZONE"}};

constexpr std::string_view kLayers[] = {"bronze raw landing ingest ingestion",
                                        "silver stage staging cleansed transform",
                                        "gold curated refined presentation consumption",
                                        "reference ref seed lookup masterdata master_data"};

// In a path, {name} is a variable too.
void fill_all(Value& value, const Variant& variant) {
  static const std::regex bare(R"((^|[^$])\{(\w+)\})");
  const bool is_path = is_one_of(value.key, "path target_path target archive_path table") &&
                       value.scalar.size() < 4096;
  try {
    value.scalar = variant.fill(
        is_path ? std::regex_replace(value.scalar, bare, "$1$${$2}") : value.scalar, value.offset);
  } catch (const Error& error) {
    if (!is_path) throw;
    value.unfilled = std::make_shared<const Error>(error);
  }
  for (auto& item : value.items) {
    if (!is_one_of(item.key, "stages environments description notifications"))
      fill_all(item, variant);
  }
}

// Words that choose a behaviour may be written in any case, and are compared in lower case.
void fold_choices(Value& value) {
  for (Value& item : value.items) {
    if (is_one_of(item.key, "load_mode watermark_strategy action type"))
      item.scalar = lower(item.scalar);
    if (is_one_of(item.key, "source server post_ingestion materialization fact"))
      fold_choices(item);
  }
}

const Value* member_named(const Value& map, const std::string& name) {
  const auto found = std::ranges::find_if(
      map.members(), [&](const Value& member) { return same_name(member.key, name); });
  return found == map.members().end() ? nullptr : &*found;
}

Value map_of(const std::string& key, Value value) { return Value::map({{key, std::move(value)}}); }

}  // namespace

Type type_named(const std::string& name) {
  for (const auto& [names, type] : kTypes) {
    if (is_one_of(name, names)) return Type(type);
  }
  std::smatch parts;
  const std::string compact = replace_all(lower(name), " ", "");
  if (std::regex_match(compact, parts,
                       std::regex(R"((?:decimal|numeric|number)\((\d{1,2})(?:,(\d{1,2}))?\))")))
    return Type::decimal({std::stoi(parts[1]), parts[2].matched ? std::stoi(parts[2]) : 0});
  return std::regex_match(compact, std::regex(R"((var)?char\(\d+\))")) ? Type("VARCHAR") : Type();
}

bool looks_like_contract(const std::string& text) {
  const auto starts_contract_key = [](const std::string& line) {
    return is_one_of(
        line.substr(0, line.find(':')),
        "info model source dataset quality transformations materialization primary_key kind");
  };
  return std::ranges::any_of(split(text, '\n'), starts_contract_key) || trim(text).starts_with('{');
}

Contract::Contract(std::string path, std::string yaml, const Variant& variant)
    : file(std::move(path)), text(std::move(yaml)), root_(parse_yaml(text)) {
  if (!root_.is_map())
    throw invalid("a contract is a map of keys, such as version, model and quality", {}, 0);
  if (is_odcs(root_)) root_ = from_odcs(root_, notices);
  for (const auto& stage : root_["stages"].members()) check_keys(stage);
  choose(variant);
  written_table = table();
  if (variant.fill) fill_all(root_, variant);
  fold_choices(root_);
  if (const Strings idle = check_keys(root_); !idle.empty())
    notices.push_back(join(idle, ", ") + (idle.size() == 1 ? " has" : " have") + " no effect" +
                      (contains(idle, "model.fields.min") || contains(idle, "model.fields.max")
                           ? "; the row rule range checks bounds"
                           : ""));
  if (!root_["version"])
    throw invalid("a contract needs the key version", "Add version: 1.0.0.", 0);
  database = root_["info"]["database"].text(database);
  read_model();
  check_former_names();
  warn_of_unmasked_fields();
  drop_unused_scd2();
  read_strategy();
}

void Contract::choose(const Variant& variant) {
  const Value stages = root_["stages"];
  if (const Value* stage = member_named(stages, variant.stage)) {
    overlay(root_, *stage);
  } else if (!variant.stage.empty()) {
    notices.push_back("it has no stage " + variant.stage + ", and runs as it is written");
  }
  const Value environments = root_["environments"];
  environment = variant.environment.empty() ? contract_variable("ENV") : variant.environment;
  if (const Value* settings = member_named(environments, environment)) {
    overlay(root_, map_of("server", *settings));
  } else if (environments && !environment.empty()) {
    const std::string nearest =
        did_you_mean(environment, mapped(environments.members(), std::mem_fn(&Value::key)));
    if (!nearest.empty() && !variant.environment.empty())
      throw environments.error("there is no environment " + environment, nearest);
    notices.push_back("it has no environment " + environment);
  }
}

void Contract::read_model() {
  const bool is_text = root_["server"]["cast_to_string"].flag(false);
  for (const auto& spec : root_["model"]["fields"].list()) {
    const std::string name = spec.need("name").text();
    const std::string type = lower(spec.need("type").text());
    if (std::ranges::any_of(fields,
                            [&](const ModelField& other) { return same_name(other.name, name); }))
      throw spec.error(fmt::format("the field {} is declared twice", name));
    fields.push_back({name, type, is_text ? Type("VARCHAR") : type_named(type), spec});
    if (fields.back().type.is_known() || contains(type, '<')) continue;
    Strings known;
    for (const auto& entry : kTypes) append(known, split(entry.first, ' '));
    if (const std::string nearest = did_you_mean(type, known);
        !nearest.empty() && !is_one_of(type, "uuid time map list struct object variant"))
      throw spec["type"].error("there is no type " + type, nearest);
    notices.push_back(join({name, " is not cast, as its type is ", type}, ""));
  }
}

void Contract::check_former_names() const {
  for (const auto& declared : fields) {
    if (!declared.former_name().empty() && field(declared.former_name()))
      throw declared.spec["renamed_from"].error(
          declared.former_name() + " is still a field, so it cannot be the former name of another",
          "Give the name to a new field only after renamed_from is gone.");
  }
}

void Contract::drop(const char* section, bool (*is_dropped)(const std::string& key)) {
  std::erase_if(std::ranges::find(root_.items, section, &Value::key)->items,
                [&](const Value& member) { return is_dropped(member.key); });
}

// The block is removed, so that none of its settings reaches another strategy.
void Contract::drop_unused_scd2() {
  if (!scd2() || same_name(root_["materialization"]["strategy"].text(), "scd2")) return;
  notices.emplace_back(
      "materialization.scd2 has no effect without strategy: scd2, so no history is kept");
  drop("materialization", [](const std::string& key) { return key == "scd2"; });
}

void Contract::warn_of_unmasked_fields() {
  const auto is_exposed = [](const ModelField& declared) {
    return (declared.spec["pii"].flag(false) || declared.spec["phi"].flag(false)) &&
           !declared.spec["masking"] && !declared.spec["security_groups"];
  };
  const Strings names = mapped(filtered(fields, is_exposed), std::mem_fn(&ModelField::name));
  if (!names.empty())
    notices.push_back(
        fmt::format("{} {} marked as personal, but nothing is masked in the stored rows; add "
                    "masking, such as masking: hash",
                    join(names, ", "), names.size() == 1 ? "is" : "are"));
}

void Contract::read_strategy() {
  const Value& materialization = root_["materialization"];
  primary_key = (root_["primary_key"]             ? root_["primary_key"]
                 : materialization["primary_key"] ? materialization["primary_key"]
                                                  : scd2()["business_key"])
                    .texts();
  for (const auto& item : root_["transformations"].list()) {
    const Value& step = item["deduplicate deduplicate_by_latest"];
    if (step && step["on by key_columns"].texts() == primary_key) key_order = step;
  }
  const Value& written = materialization["strategy"];
  const std::string name = written.choice("append merge scd2 overwrite");
  strategy = !written           ? Strategy::None
             : name == "append" ? Strategy::Append
             : name == "merge"  ? Strategy::Merge
             : name == "scd2"   ? Strategy::Scd2
                                : Strategy::Overwrite;
  const Value& source = root_["source"];
  if (same_name(source["load_mode"].text(), "cdc") && strategy == Strategy::Append &&
      primary_key.empty()) {
    notices.emplace_back(
        "load_mode: cdc has no effect without a primary_key, so every event is appended");
    drop("source",
         [](const std::string& key) { return key == "load_mode" || key.starts_with("cdc_"); });
  }
  if (source["load_mode"].choice("full incremental cdc") == "cdc") {
    source.need("cdc_op_field cdc_timestamp_field");
    if (strategy == Strategy::None || strategy == Strategy::Append) strategy = Strategy::Merge;
  }
  if (is_keyed() && primary_key.empty())
    throw(written ? written : source["load_mode"]).error("merge and scd2 need a primary_key");
  if (materialization["fact"]["type"].text() == "transaction" && strategy != Strategy::Append &&
      strategy != Strategy::None)
    throw written.error("a transaction fact is only appended to", "Write strategy: append.");
  if (materialization["deletion"] && strategy != Strategy::Merge)
    throw materialization["deletion"].error("deletion goes with strategy: merge");
  if (strategy == Strategy::Scd2) warn_of_masked_changes();
}

void Contract::warn_of_masked_changes() {
  const Value& tracked = tracked_columns();
  for (const auto& declared : fields) {
    if (is_one_of(declared.spec["masking"].text(), "redact nullify partial") &&
        (!tracked || find_name(tracked.texts(), declared.name)))
      notices.push_back("a change of " + declared.name +
                        " that its mask hides starts no version; hash and encrypt hide none");
  }
}

const ModelField* Contract::field(const std::string& name) const {
  auto found = std::ranges::find_if(
      fields, [&](const ModelField& declared) { return same_name(declared.name, name); });
  if (found == fields.end())
    found = std::ranges::find(fields, files::loose_key(name), [](const ModelField& declared) {
      return files::loose_key(declared.name);
    });
  return found == fields.end() ? nullptr : &*found;
}

Contract Contract::for_validated_rows(const Strings& delete_values) const {
  Contract writer = *this;
  writer.takes_validated_rows = true;
  std::tie(writer.fields, writer.notices) = std::pair(std::vector<ModelField>(), Strings());
  std::erase_if(writer.root_.items, [](const Value& section) {
    return is_one_of(section.key,
                     "model transformations quality external_logic links schema_policy");
  });
  for (auto& section : writer.root_.items) {
    std::erase_if(section.items, [&](const Value& member) {
      const bool tells_of_changes = member.key.starts_with("cdc_") || member.scalar == "cdc";
      return section.key == "source"
                 ? !tells_of_changes
                 : member.key.starts_with("run_log_") ||
                       is_one_of(member.key, "preserve_upstream post_ingestion");
    });
  }
  const Value values{.kind = Value::Kind::List,
                     .items = mapped(delete_values, [](const std::string& text) {
                       return Value{Value::Kind::Scalar, text};
                     })};
  if (!delete_values.empty())
    overlay(writer.root_, map_of("source", map_of("cdc_delete_values", values)));
  return writer;
}

Contract Contract::named(const Strings& other) const {
  Contract renamed = *this;
  overlay(renamed.root_, map_of("info", map_of("target_layer", Value::word(other[0], kNoOffset))));
  overlay(renamed.root_, map_of("info", map_of("table_name", Value::word(other[1], kNoOffset))));
  return renamed;
}

Contract Contract::reading(const std::string& path) const {
  Contract other = *this;
  overlay(other.root_, map_of("source", map_of("path", Value::word(path, kNoOffset))));
  return other;
}

Strings Contract::table() const {
  const Value& info = root_["info"];
  std::string layer = info["target_layer"].text(
      root_["tier layer target_layer"].text(root_["metadata"]["data_layer"].text("public")));
  for (const auto names : kLayers) {
    if (!info["target_layer"] && is_one_of(layer, names)) layer = split(names, ' ')[0];
  }
  return {layer, info["table_name"].text(root_["dataset"].text(
                     split(std::filesystem::path(file).filename().string(), '.')[0]))};
}

std::string Contract::policy(const std::string& key) const {
  const Value& server = root_["server"];
  const Value& written =
      server["schema_policy"][key] ? server["schema_policy"][key] : root_["schema_policy"][key];
  if (key == "evolution")
    return (written ? written : server["schema_evolution"])
        .choice("allow strict append merge overwrite compatible all");
  if (written) return written.choice("allow drop quarantine");
  return server["allow_schema_drift"].flag(server["schema_evolution"].text() != "strict")
             ? "allow"
             : "quarantine";
}

}  // namespace ingot::contract
