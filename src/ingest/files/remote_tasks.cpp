#include "ingest/files/remote_tasks.h"

#include "base/ranges.h"
#include "base/scratch_folder.h"
#include "sql/print.h"

namespace ingot::files {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnRange, name, start, end)
}  // namespace ingot::files

namespace ingot::ingest {
namespace {

using worker::Json;

/// Serializes values into a JSON array, in order.
struct Packer {
  template <typename... Values>
  void operator()(const Values&... values) {
    (pack(values), ...);
  }
  template <typename Value>
  void pack(const Value& value) {
    list.push_back(value);
  }
  template <typename Value>
  void pack(const std::optional<Value>& value) {
    list.push_back(value ? Json(*value) : Json());
  }
  void pack(const Type& type) { list.push_back(type.name()); }

  Json list = Json::array();
};

/// Reads back what Packer wrote.
struct Unpacker {
  template <typename... Values>
  void operator()(Values&... values) {
    (unpack(list.at(next++), values), ...);
  }
  template <typename Value>
  static void unpack(const Json& json, Value& value) {
    json.get_to(value);
  }
  template <typename Value>
  static void unpack(const Json& json, std::optional<Value>& value) {
    value = json.is_null() ? std::nullopt : std::optional(json.get<Value>());
  }
  static void unpack(const Json& json, Type& type) {
    type = json.get<std::string>().empty() ? Type() : Type(json.get<std::string>());
  }

  const Json& list;
  size_t next = 0;
};

// The structured binding names every member, so a new member does not compile until it is listed.
template <typename Visitor>
void visit_members(files::Format& format, Visitor& visit) {
  auto& [type, encoding, delimiter, quote, escape, bare_escape, comment, header, skip_lines,
         skip_footer, sheet, trims_text, empty_is_null, allows_ragged_rows, nulls, decimal_mark,
         date_order, splits_array, flattened, binary, defaults, comma_width, notes_quotes, row_tag,
         xml_form, converts_xml_text, keeps_padding, ranges, record_length] = format;
  visit(type, encoding, delimiter, quote, escape, bare_escape, comment, header, skip_lines,
        skip_footer, sheet, trims_text, empty_is_null, allows_ragged_rows, nulls, decimal_mark,
        date_order, splits_array, flattened, binary, defaults, comma_width, notes_quotes, row_tag,
        xml_form, converts_xml_text, keeps_padding, ranges, record_length);
}

template <typename Visitor>
void visit_members(Opening& opening, Visitor& visit) {
  auto& [address, listed, name, format, expected, lists_columns] = opening;
  auto& [folder, bucket, endpoint, provider] = address;
  visit(folder, bucket, endpoint, provider, listed.name, listed.size, listed.stamp, listed.archive,
        listed.archive_size, listed.fault, listed.note, name, expected, lists_columns);
  visit_members(format, visit);
}

template <typename Visitor>
void visit_members(SourceColumn& column, Visitor& visit) {
  visit(column.name, column.type, column.is_blank, column.constant, column.path);
  column.inference.visit_members(visit);
}

template <typename Visitor>
void visit_members(catalog::Column& column, Visitor& visit) {
  visit(column.name, column.type, column.is_inferred);
}

template <typename Visitor>
void visit_members(Field& field, Visitor& visit) {
  visit(field.name, field.type);
}

template <typename Whole>
Json packed(Whole whole) {
  Packer packer;
  visit_members(whole, packer);
  return packer.list;
}

template <typename Whole>
Whole unpacked(const Json& list) {
  Whole whole;
  Unpacker unpacker{list};
  visit_members(whole, unpacker);
  return whole;
}

Json origin_as_json(const files::Origin& origin) {
  if (const auto* index = std::get_if<size_t>(&origin)) return *index;
  if (const auto* constant = std::get_if<std::string>(&origin)) return *constant;
  return std::holds_alternative<files::WholeRow>(origin) ? Json(true) : Json();
}

files::Origin origin_in(const Json& json) {
  if (json.is_number()) return json.get<size_t>();
  if (json.is_string()) return json.get<std::string>();
  return json.is_null() ? files::Origin() : files::WholeRow{};
}

OpenFile fetch_here(const Opening& opening) {
  try {
    const auto store = opening.address.open([] { return false; });
    if (!store->is_unchanged(opening.listed)) throw invalid("it is not there, or is another file");
    return fetch(*store, opening.listed, opening.name);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Data) throw;
    throw unsupported(fmt::format("an executor cannot read {}: {}", opening.name, error.message()),
                      "Mount its folder on each executor, or give each the bucket's keys.");
  }
}

void open_here(OpenFile& file, const Opening& opening, storage::Connection& connection) {
  Converter converter;
  open(file, connection, converter, opening.format, opening.expected, files::kAllRows);
  if (opening.lists_columns) list_columns(file);
}

Json inference_answer(const Opening& opening, storage::Connection& connection) {
  Json answer = Json::object();
  try {
    OpenFile file = fetch_here(opening);
    answer["hash"] = file.load.hash;
    open_here(file, opening, connection);
    answer.update({{"note", file.load.note},
                   {"type", file.type},
                   {"has_header", file.has_header},
                   {"has_rows", file.has_rows},
                   {"columns", mapped(file.columns, packed<SourceColumn>)}});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Unsupported) throw;
    answer["bad_file"] = worker::as_json(error);
  }
  return answer;
}

// Spark may run a task twice, so the output gets its name only when it is complete.
void write_output(const Json& task, storage::Connection& connection) {
  const std::string output = task["output"];
  const ScratchFolder own;
  const std::string temporary =
      is_url(output)
          ? own.file("rows")
          : std::string(std::filesystem::path(output).parent_path() / unique_name(".temporary"));
  connection.local().raw().run("COPY (" + task["query"].get<std::string>() + ") TO " +
                               sql::quote_string(temporary) + " (FORMAT parquet)");
  is_url(output) ? files::upload(temporary, output) : std::filesystem::rename(temporary, output);
}

void write_rows(const Opening& opening, const Json& task, storage::Connection& connection) {
  OpenFile file = fetch_here(opening);
  if (file.load.hash != task["hash"].get<std::string>())
    throw invalid(opening.name + " changed while it was read", "Try again when it is complete.");
  open_here(file, opening, connection);
  Options options;
  options.text_columns = mapped(task["text_columns"], unpacked<Field>);
  Reader reader(options);
  Transaction discarded(connection);
  discarded.run(sql::command::CreateScratch{
      task["table"], reader.staged_rows({{&file, mapped(task["origins"], origin_in)}},
                                        mapped(task["columns"], unpacked<catalog::Column>))});
  require_unchanged(file, *opening.address.open([] { return false; }));
  for (const auto& statement : task["statements"]) connection.local().raw().run(statement);
  write_output(task, connection);
}

}  // namespace

Json inference_task(const Opening& opening) {
  return {{"release", INGOT_VERSION}, {"opening", packed(opening)}};
}

OpenFile fetch_from_answer(const Json& inference, const Opening& opening) {
  if (!inference.contains("hash")) throw worker::error_in(inference["bad_file"]);
  const files::Listed& listed = opening.listed;
  return {.listed = listed,
          .load = {.file = opening.name,
                   .size = listed.size,
                   .stamp = listed.stamp,
                   .hash = inference["hash"]},
          .remote = std::make_shared<const Opening>(opening)};
}

void open_from_answer(const Json& inference, OpenFile& file) {
  if (inference.contains("bad_file")) throw worker::error_in(inference["bad_file"]);
  file.load.note = inference["note"];
  file.type = inference["type"];
  file.has_header = inference["has_header"];
  file.has_rows = inference["has_rows"];
  file.columns = mapped(inference["columns"], unpacked<SourceColumn>);
}

Json rows_task(const MatchedFile& file, const Columns& columns, const Options& options,
               const std::string& table, const Strings& statements) {
  Json task = inference_task(*file.file->remote);
  task.update({{"hash", file.file->load.hash},
               {"origins", mapped(file.origins, origin_as_json)},
               {"columns", mapped(columns, packed<catalog::Column>)},
               {"text_columns", mapped(options.text_columns, packed<Field>)},
               {"table", table},
               {"statements", statements}});
  return task;
}

Json run_remote_task(const Json& task, storage::Connection& connection) {
  Json answer = Json::object();
  try {
    if (task.at("release").get<std::string>() != INGOT_VERSION)
      throw unsupported("an executor has another release of Ingot, " INGOT_VERSION,
                        "Install the same one on every machine.");
    connection.use_time_zone(task.at("time_zone"));
    const auto opening = unpacked<Opening>(task.at("opening"));
    if (task.contains("output")) {
      write_rows(opening, task, connection);
    } else {
      answer = inference_answer(opening, connection);
    }
  } catch (const Error& error) {
    answer["fault"] = worker::as_json(error);
  }
  answer["id"] = task.at("id");
  return answer;
}

}  // namespace ingot::ingest
