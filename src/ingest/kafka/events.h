#pragma once

#include <span>

#include "files/formats/json_cells.h"
#include "ingest/files/open_file.h"
#include "ingest/kafka/documents.h"

namespace ingot::ingest {

/// What a message asks of the table. An update that changes its key makes two.
struct Event {
  enum class Action { Write, Delete, Truncate };

  const kafka::Message* message = nullptr;
  Action action = Action::Write;
  std::optional<std::string> key;
  /// The row as JSON or CSV, or the whole of a bad message.
  std::string_view text;
  /// Why the message is bad; empty if nothing is known against it.
  std::string problem;
  /// The event's range in Events::cells_.
  size_t first_cell = 0;
  size_t end_cell = 0;
  /// The indexes of the JSON keys whose values Debezium has left out as unchanged.
  std::vector<size_t> unchanged;
};

/// A batch of messages, decoded once. Staging reads it as a file, with a line for each event.
class Events {
 public:
  /// `table` is null if it does not exist yet.
  Events(std::span<const kafka::Message> messages, DocumentReader& reader,
         const TopicOptions& options, const Job& job, const catalog::Object* table);
  Events(const Events&) = delete;
  Events& operator=(const Events&) = delete;
  ~Events() = default;

  const std::vector<Event>& all() const { return events_; }
  /// The column for one of Event::unchanged.
  const std::string& column_name(size_t key) const { return names_.at(columns_of_keys_.at(key)); }
  /// Line n is the event n - 1. The file ends with the `extra` columns, which have no values.
  OpenFile as_file(const Fields& extra);

 private:
  class Lines;

  void add(const kafka::Message& message);
  void add_debezium(Event event, std::string_view bytes);
  void add_document(Event event, const Document& document);
  void add_csv(const Event& event, std::string_view bytes);
  void add_row(Event event);
  void read_document(const Document& document);
  void note_types(const Fields& types);
  void require_plain_decimals() const;
  const Strings& keys() const {
    return type_ == files::FileType::Csv ? csv_columns_ : json_.keys();
  }
  std::string key_in_record() const;
  size_t column_called(const std::string& name);
  void name_columns();

  DocumentReader& reader_;
  const TopicOptions& options_;
  const Job& job_;
  const catalog::Object* table_;
  files::FileType type_;
  files::JsonCells json_;
  Strings csv_columns_;
  /// The row being read. Its `rewritten` also owns the texts of all earlier rows.
  files::Record record_;
  std::vector<Event> events_;
  /// The cells that are not NULL, each with its index in `keys()`.
  std::vector<std::pair<size_t, files::Cell>> cells_;
  /// The indexes in `keys()` that some good message has. Only those become columns.
  std::set<size_t> used_keys_;
  size_t keys_noted_ = 0;
  /// What the schemas declare, by name in lower case.
  std::map<std::string, Type> types_;
  std::set<const Fields*> schemas_;
  Strings names_;
  std::vector<size_t> columns_of_keys_;
};

}  // namespace ingot::ingest
