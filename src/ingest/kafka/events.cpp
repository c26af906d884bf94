#include "ingest/kafka/events.h"

#include "base/digest.h"
#include "base/ranges.h"
#include "ingest/staging.h"

namespace ingot::ingest {
namespace {

using files::Cell;
using files::CellKind;
using files::FileType;
using Action = Event::Action;

/// One message must not give its table thousands of columns.
constexpr size_t kMostFields = 1000;

// Binary values have already been decoded.
bool is_unchanged_marker(std::string_view text) {
  static const std::string marker = duck::unavailable_value_spellings()[0];
  static const Strings spellings =
      concatenated(duck::unavailable_value_spellings(), {escaped_bytes(marker)});
  return text.size() >= marker.size() && contains(spellings, text);
}

// As keys, 1.50 and 1.5 are the same, and so are 1.0 and 1.
std::string_view plain_number(std::string_view text) {
  if (!contains(text, '.') || text.find_first_not_of("-.0123456789") != std::string_view::npos)
    return text;
  const size_t last = text.find_last_not_of('0');
  return text.substr(0, text[last] == '.' ? last : last + 1);
}

/// The values of KEY for a delete that has no row, from its message's key.
std::string key_in_message(const std::string& key, const Strings& names) {
  files::JsonParser parser;
  const bool is_json = parser.parse(key).empty();
  if (names.size() == 1 && !(is_json && key.starts_with('{')))
    return nlohmann::json::array({is_json && key.starts_with('"')
                                      ? nlohmann::json::parse(key).get<std::string>()
                                      : key})
        .dump();
  return nlohmann::json(mapped(names,
                               [&](const std::string& name) {
                                 for (const auto& member :
                                      is_json ? parser.members()
                                              : std::vector<files::JsonParser::Member>()) {
                                   if (same_name(member.key, name))
                                     return std::string(member.written.starts_with('"')
                                                            ? member.string
                                                            : plain_number(member.written));
                                 }
                                 throw files::bad_file(
                                     "it deletes a row, but has no value for its key " + name);
                               }))
      .dump();
}

Strings csv_columns_of(const Job& job, const catalog::Object* table) {
  Strings names = mapped(job.options().text_columns, std::mem_fn(&Field::name));
  if (table && (names.empty() || !job.options().keeps_bad_lines))
    names = mapped(targets_of(job, table, table->visible_columns()),
                   std::mem_fn(&catalog::Column::name));
  return filtered(names, [](const std::string& name) { return !message_column::is_one(name); });
}

}  // namespace

/// Presents the events that write a row as a file's records.
class Events::Lines final : public files::Records {
 public:
  explicit Lines(const Events& events) : events_(events) {}

  bool next(files::Record& record) override {
    const std::vector<Event>& all = events_.events_;
    while (next_ < all.size() && all[next_].action != Action::Write) ++next_;
    if (next_ == all.size()) return false;
    const Event& event = all[next_++];
    record.reset(static_cast<int64_t>(next_));
    record.text = event.text;
    record.problem = event.problem;
    record.cells.resize(events_.names_.size());
    for (size_t i = event.first_cell; i < event.end_cell; ++i) {
      const size_t column = events_.columns_of_keys_[events_.cells_[i].first];
      if (record.cells[column].kind != CellKind::Null)
        record.problem = "it has the key " + events_.names_[column] + " twice";
      record.cells[column] = events_.cells_[i].second;
    }
    return true;
  }

  std::unique_ptr<Records> clone() const override { return std::make_unique<Lines>(*this); }
  const Strings* keys() const override { return &events_.names_; }

 private:
  const Events& events_;
  size_t next_ = 0;
};

Events::Events(std::span<const kafka::Message> messages, DocumentReader& reader,
               const TopicOptions& options, const Job& job, const catalog::Object* table)
    : reader_(reader),
      options_(options),
      job_(job),
      table_(table),
      type_(job.options().format.type == FileType::Auto ? FileType::Json
                                                        : job.options().format.type),
      json_(job.options().format),
      csv_columns_(csv_columns_of(job, table)) {
  reader.start_batch();
  events_.reserve(messages.size());
  for (const kafka::Message& message : messages) {
    const size_t before = events_.size();
    const size_t known_keys = json_.keys().size();
    try {
      add(message);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Data) throw;
      events_.resize(before);
      json_.keep_first_keys(known_keys);
      keys_noted_ = known_keys;
      events_.push_back({&message, Action::Write,
                         message.key() ? std::optional(as_readable(*message.key())) : std::nullopt,
                         record_.rewritten.emplace_back(as_readable(message.value().value_or(""))),
                         error.message()});
    }
  }
}

void Events::add(const kafka::Message& message) {
  Event event{&message};
  const kafka::Message::Bytes key = message.key();
  const kafka::Message::Bytes value = message.value();
  if (key) event.key = reader_.key(*key, type_);
  if (!value || value->empty()) {
    // Debezium's tombstone only repeats the delete event before it.
    if (options_.envelope == Envelope::Debezium) return;
    if (options_.envelope == Envelope::None || !key) throw files::bad_file("it has no value");
    if (!options_.key.empty()) event.key = key_in_message(event.key.value_or(""), options_.key);
    event.action = Action::Delete;
    return events_.push_back(std::move(event));
  }
  if (options_.envelope == Envelope::Debezium) return add_debezium(std::move(event), *value);
  if (options_.envelope == Envelope::Upsert && !key && options_.key.empty())
    throw files::bad_file("it has no key");
  if (type_ == FileType::Csv) return add_csv(event, *value);
  add_document(std::move(event), reader_.value(*value, type_, record_.rewritten));
}

void Events::add_debezium(Event event, std::string_view bytes) {
  const auto [operation, before, after] = reader_.debezium_event(bytes, type_, record_.rewritten);
  if (operation == "m" || (operation == "d" && before.json.empty() && !event.key)) return;
  if (operation.size() != 1 || !contains(std::string_view("crudt"), operation[0]))
    throw files::bad_file("it is not an event of Debezium, which has an op of c, r, u, d or t");
  if (operation == "t") return events_.push_back({event.message, Action::Truncate});
  if (!options_.key.empty() && !before.json.empty()) {
    read_document(before);
    event.key = key_in_record();
  } else if (!options_.key.empty() && operation == "d") {
    event.key = key_in_message(event.key.value_or(""), options_.key);
  }
  if (is_one_of(operation, "u d") && !event.key && (options_.key.empty() || operation == "d"))
    throw files::bad_file(
        "it has no key, so the row that it changes is unknown; name the key's columns with KEY");
  const std::optional<std::string> old_key =
      before.json.empty() && operation != "d" ? std::nullopt : event.key;
  if (operation != "d") add_document(event, after);
  if (old_key && (operation == "d" || events_.back().key != old_key))
    events_.push_back({event.message, Action::Delete, old_key});
}

void Events::read_document(const Document& document) {
  record_.cells.clear();
  const size_t known = json_.keys().size();
  if (document.json.empty()) throw files::bad_file("it has no row");
  json_.read(document.json, record_);
  if (!record_.problem.empty()) throw files::bad_file(record_.problem);
  if (json_.keys().size() - known > kMostFields)
    throw files::bad_file(limits::exceeded("it", kMostFields, "field"));
}

void Events::add_document(Event event, const Document& document) {
  read_document(document);
  if (document.types) note_types(*document.types);
  if (!document.types && options_.envelope == Envelope::Debezium) require_plain_decimals();
  event.text = document.json;
  add_row(std::move(event));
}

// Without a schema block, "1234" may be those digits or the base64 of others.
void Events::require_plain_decimals() const {
  for (size_t i = 0; table_ && i < record_.cells.size(); ++i) {
    if (record_.cells[i].kind != CellKind::String) continue;
    const catalog::Column* column = table_->find_column(keys()[i]);
    if (column && column->type.is_number() && from_base64(record_.cells[i].text))
      throw files::bad_file(fmt::format(
          "column {} may be in base64; have the connector send its schema block", column->name));
  }
}

void Events::add_csv(const Event& event, std::string_view bytes) {
  if (!is_utf8(bytes)) throw files::bad_file("it is not UTF-8");
  files::Format format = job_.options().format;
  if (format.delimiter.empty()) format.delimiter = ",";
  const auto lines =
      files::csv_records(std::make_shared<const files::Bytes>(std::string(bytes)), format);
  const size_t before = events_.size();
  for (files::Record line; lines->next(line);) {
    if (!line.problem.empty()) throw files::bad_file(line.problem);
    while (keys_noted_ == 0 && !table_ && job_.options().text_columns.empty() &&
           csv_columns_.size() < std::min(line.cells.size(), kMostFields))
      csv_columns_.push_back("column" + std::to_string(csv_columns_.size() + 1));
    if (line.cells.size() != csv_columns_.size())
      throw files::bad_file(fmt::format("it has {}, for {}",
                                        counted(std::ssize(line.cells), "value"),
                                        counted(std::ssize(csv_columns_), "column")));
    record_.cells = mapped(line.cells, [&](const Cell& cell) {
      return Cell{record_.rewritten.emplace_back(cell.text), cell.kind};
    });
    Event row = event;
    row.text = record_.rewritten.emplace_back(line.text);
    add_row(std::move(row));
  }
  if (events_.size() == before) throw files::bad_file("it has no value");
}

std::string Events::key_in_record() const {
  return nlohmann::json(mapped(options_.key,
                               [&](const std::string& name) {
                                 const std::optional<size_t> index = find_name(keys(), name);
                                 if (!index || *index >= record_.cells.size() ||
                                     record_.cells[*index].kind == CellKind::Null)
                                   throw files::bad_file("it has no value for its key " + name);
                                 const Cell& cell = record_.cells[*index];
                                 return cell.kind == CellKind::Exact ? plain_number(cell.text)
                                                                     : cell.text;
                               }))
      .dump();
}

void Events::add_row(Event event) {
  if (!options_.key.empty()) event.key = key_in_record();
  for (; keys_noted_ < keys().size(); ++keys_noted_) used_keys_.insert(keys_noted_);
  const bool are_all_used = used_keys_.size() == keys_noted_;
  event.first_cell = cells_.size();
  for (size_t key = 0; key < record_.cells.size(); ++key) {
    const Cell& cell = record_.cells[key];
    if (cell.kind == CellKind::Null) continue;
    if (!are_all_used) used_keys_.insert(key);
    options_.envelope == Envelope::Debezium&& is_unchanged_marker(cell.text)
        ? event.unchanged.push_back(key)
        : static_cast<void>(cells_.emplace_back(key, cell));
  }
  event.end_cell = cells_.size();
  events_.push_back(std::move(event));
}

void Events::note_types(const Fields& types) {
  if (!schemas_.insert(&types).second) return;
  for (const auto& [name, type] : types) {
    if (!type.is_known()) continue;
    Type& known = types_.try_emplace(lower(name), type).first->second;
    if (known != type && !known.widens(type)) known = type.widens(known) ? type : Type("VARCHAR");
  }
}

size_t Events::column_called(const std::string& name) {
  if (const std::optional<size_t> index = find_name(names_, name)) return *index;
  names_.push_back(name);
  return names_.size() - 1;
}

// A field is renamed if Ingot has a column of its name, such as _key.
void Events::name_columns() {
  columns_of_keys_.resize(keys().size());
  for (const size_t key : used_keys_) {
    const std::string name = as_column_name(std::string(trim(keys()[key])));
    const bool is_taken = name.empty() || message_column::is_one(name) ||
                          upper(name).starts_with("METADATA$") || same_name(name, kLoadError) ||
                          same_name(name, kLoadText);
    columns_of_keys_[key] = column_called(is_taken ? "value" + name : name);
  }
  if (!job_.options().keeps_bad_lines) return;
  for (const Field& field : job_.options().text_columns) {
    const auto is_it = [&](const std::string& name) {
      return files::loose_key(name) == files::loose_key(field.name);
    };
    if (std::ranges::none_of(names_, is_it)) names_.push_back(field.name);
  }
}

OpenFile Events::as_file(const Fields& extra) {
  name_columns();
  for (const Field& field : extra) {
    column_called(field.name);
    types_[field.name] = field.type;
  }
  files::Format format = job_.options().format;
  format.type = type_ == FileType::Csv ? FileType::Csv : FileType::Json;
  OpenFile file{.load = {.file = options_.topic},
                .table = std::make_shared<const files::Table>(
                    files::table_of(std::make_unique<Lines>(*this), format)),
                .type = format.type,
                .has_header = true};
  for (size_t i = 0; i < names_.size(); ++i) {
    const auto declared = types_.find(lower(names_[i]));
    const bool is_inferred = declared == types_.end() || (job_.options().text_column(names_[i]) &&
                                                          !message_column::is_one(names_[i]));
    file.columns.push_back(is_inferred ? SourceColumn{names_[i],
                                                      {},
                                                      i < file.table->columns.size()
                                                          ? file.table->columns[i].inference
                                                          : files::ColumnInference()}
                                       : SourceColumn{names_[i], declared->second});
  }
  return file;
}

}  // namespace ingot::ingest
