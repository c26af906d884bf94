#include "ingest/kafka/message_loads.h"

#include "base/ranges.h"
#include "engine/projection.h"
#include "ingest/kafka/upserts.h"
#include "ingest/sources/batch_writes.h"
#include "sql/build.h"

namespace ingot::ingest {
namespace {

using duck::RowBatch;
using Texts = std::vector<std::optional<std::string_view>>;

std::string partition_name(const std::string& topic, int partition) {
  return fmt::format("{}/{}", topic, partition);
}

// A declared table gets only the message columns that it names, and a contract those of its model.
Fields message_columns_for(const MessageLoad& load) {
  const catalog::Object* table = load.target.table();
  const Options& options = load.job.options();
  return filtered(message_column::all(), [&](const Field& field) {
    const bool is_needed =
        load.options.envelope != Envelope::None &&
        contains(Strings{message_column::kKey, message_column::kPartition, message_column::kTime},
                 field.name);
    const bool is_wanted = table ? table->find_column(field.name) != nullptr
                                 : !options.keeps_bad_lines || options.text_columns.empty();
    return is_needed || is_wanted || options.text_column(field.name) != nullptr;
  });
}

Columns with_message_columns(Columns columns, const Fields& wanted, Envelope envelope) {
  if (envelope != Envelope::None && columns.size() == 1 && columns[0].type.is_json())
    throw unsupported("a table of one JSON column takes no ENVELOPE",
                      "Give it a column for each field.");
  for (const Field& field : wanted) {
    const auto own = std::ranges::find_if(
        columns, [&](const catalog::Column& column) { return same_name(column.name, field.name); });
    if (own == columns.end()) {
      columns.push_back({.name = field.name, .type = field.type});
    } else if (envelope != Envelope::None && own->type != field.type &&
               !(own->type.is_number() && field.type.is_number()) &&
               !(own->type.is_timestamp() && field.type.is_timestamp())) {
      throw invalid(fmt::format("{} must have the type {}", own->name, field.type.name()),
                    "Leave it out of the table.");
    }
  }
  return columns;
}

/// The values of the columns that describe each row's message, by name.
std::map<std::string, std::function<duck::Column()>> message_values(
    const MessageLoad& load, const std::vector<const Event*>& events) {
  const auto numbers = [&events](auto of) {
    return duck::Column::of_numbers(
        mapped(events, [&](const Event* event) -> int64_t { return of(*event->message); }));
  };
  const auto offsets = [numbers] { return numbers(std::mem_fn(&kafka::Message::offset)); };
  const auto times = [&load, &events, numbers] {
    const duck::Indexes timed = mapped(duck::first_indexes(events.size()), [&](uint32_t row) {
      return events[row]->message->time() ? row : duck::kNoRow;
    });
    const duck::Column micros = numbers(
        [](const kafka::Message& message) { return to_micros(message.time().value_or(Time())); });
    return engine::Projection({sql::call("make_timestamptz", {sql::column(0)})}, {0},
                              {{0, Type("BIGINT")}})(load.transaction.connection().local(),
                                                     RowBatch({micros.take(timed)}))
        .column(0);
  };
  const auto headers = [&events] {
    const auto texts = mapped(
        events, [](const Event* event) { return headers_as_json(*event->message, as_readable); });
    return duck::Column::of_texts(Texts(texts.begin(), texts.end()));
  };
  const auto files = [&load, &events] {
    std::map<int, std::string> names;
    return duck::Column::of_texts(
        mapped(events, [&](const Event* event) -> std::optional<std::string_view> {
          std::string& name = names[event->message->partition()];
          return name.empty()
                     ? name = partition_name(load.options.topic, event->message->partition())
                     : name;
        }));
  };
  return {{message_column::kKey,
           [&events] {
             return duck::Column::of_texts(mapped(
                 events,
                 [](const Event* event) -> std::optional<std::string_view> { return event->key; }));
           }},
          {message_column::kHeaders, headers},
          {message_column::kPartition,
           [numbers] { return numbers(std::mem_fn(&kafka::Message::partition)); }},
          {message_column::kOffset, offsets},
          {message_column::kTime, times},
          {lower(catalog::kFileName), files},
          {lower(catalog::kFileLine), offsets}};
}

duck::Column converted(const MessageLoad& load, const duck::Column& values, const Type& type) {
  if (values.has_type(type)) return values;
  const Type instant("TIMESTAMP WITH TIME ZONE");
  if (!values.has_type(instant)) return values.cast(type);
  return engine::Projection({sql::cast(sql::column(0), type)}, {0}, {{0, instant}})(
             load.transaction.connection().local(), RowBatch({values}))
      .column(0);
}

/// The staged rows that are to be written, and the index of each one's event.
std::pair<storage::BatchRows, duck::Indexes> rows_to_write(MessageLoad& load, const Events& events,
                                                           const StagedRows& part) {
  const catalog::Object& table = *load.target.table();
  const storage::ColumnValues values = load.target.values_of(part);
  std::vector<const Event*> kept;
  const auto described = message_values(load, kept);
  const Columns own = filtered(table.written_columns(), [&](const catalog::Column& column) {
    return !described.contains(lower(column.name));
  });
  sql::Exprs items{sql::name(files::kLine)};
  for (const catalog::Column& column : own)
    items.push_back(sql::cast(sql::aliased(values.at(column.id), ""), column.type));
  const RowBatch staged = batch_of(
      load.transaction,
      sql::select(items, part.rows, load.job.options().keeps_bad_lines ? nullptr : is_good_row()));
  const duck::Indexes indexes = mapped(
      staged.column(0).numbers(), [](int64_t line) { return static_cast<uint32_t>(line - 1); });
  kept = mapped(indexes, [&](uint32_t index) { return &events.all()[index]; });
  storage::BatchRows rows{staged.with_columns(1, staged.width()), storage::ids_of(own)};
  for (const catalog::Column& column : table.written_columns()) {
    if (!described.contains(lower(column.name))) continue;
    rows.batch =
        rows.batch.beside(converted(load, described.at(lower(column.name))(), column.type));
    rows.stored_columns.push_back(column.id);
  }
  return {rows, indexes};
}

void note_bad(MessageLoad& load, const Event& event, const std::string& reason) {
  const kafka::Message& message = *event.message;
  load.bad_messages.push_back(
      {message.partition(), message.offset(), reason, as_readable(message.value().value_or(""))});
}

void note_bad_rows(MessageLoad& load, const Events& events, const StagedRows& part) {
  const sql::QueryPtr bad = sql::select({sql::name(files::kLine), sql::name(files::kProblem)},
                                        part.rows, sql::negation(is_good_row()));
  for (const duck::Row& row : load.transaction.run(bad).all_rows())
    note_bad(load, events.all().at(static_cast<size_t>(duck::as_integer(row[0]) - 1)),
             row[1].value_or(""));
}

void write_upserts(MessageLoad& load, const Events& events, const storage::BatchRows& rows,
                   const duck::Indexes& indexes) {
  duck::Indexes rows_of_events(events.all().size(), duck::kNoRow);
  for (uint32_t row = 0; row < indexes.size(); ++row) rows_of_events[indexes[row]] = row;
  if (const int64_t unknown =
          upsert(load.transaction, *load.target.table(), events, rows_of_events, rows))
    load.notices.push_back(fmt::format(
        "{} of {} that Debezium left out as unchanged had no earlier row, and NULL stands in",
        counted(unknown, "value"), load.options.topic));
}

}  // namespace

std::optional<std::string> headers_as_json(const kafka::Message& message,
                                           std::string (*spell)(std::string_view)) {
  nlohmann::ordered_json object;
  for (const auto& [name, value] : message.headers())
    object[as_readable(name)] =
        value ? nlohmann::ordered_json(spell(*value)) : nlohmann::ordered_json();
  return object.is_null() ? std::nullopt : std::optional(object.dump());
}

void load_values(MessageLoad& load, DocumentReader& reader, Depth depth) {
  Events events(load.messages, reader, load.options, load.job, load.target.table());
  if (load.partitions > 1 &&
      std::ranges::count(events.all(), Event::Action::Truncate, &Event::action) > 0)
    throw files::bad_file(
        "it is a TRUNCATE, which has no place among the events of several partitions");
  const Fields described = message_columns_for(load);
  OpenFile file = events.as_file(described);
  const Staged staged = stage(load.transaction, load.job, load.target.table(), {&file});
  load.notices =
      load.target.shape(with_message_columns(staged.columns, described, load.options.envelope));
  if (depth == Depth::Columns) return;
  if (staged.parts.empty()) {
    for (const Event& event : events.all())
      note_bad(
          load, event,
          event.problem.empty() ? "none of its fields is a column of the table" : event.problem);
    return;
  }
  if (file.load.rows_rejected > 0 && !load.job.options().keeps_bad_lines)
    note_bad_rows(load, events, staged.parts[0]);
  const auto [rows, indexes] = rows_to_write(load, events, staged.parts[0]);
  if (load.options.envelope != Envelope::None) return write_upserts(load, events, rows, indexes);
  storage::Writer writer(load.transaction, load.target.table()->id, "COPY");
  replace_rows(load.transaction, writer, {}, rows);
}

void record_bad_messages(const MessageLoad& load) {
  if (load.bad_messages.empty()) return;
  const ObjectId table = load.target.table()->id;
  std::map<int, Load> entries;
  for (const BadMessage& bad : load.bad_messages) {
    const Load first{.file = partition_name(load.options.topic, bad.partition),
                     .state = LoadState::PartiallyLoaded,
                     .error = fmt::format("offset {}: {}", bad.offset, bad.reason),
                     .pipe = load.job.pipe};
    ++entries.try_emplace(bad.partition, first).first->second.rows_rejected;
  }
  LoadHistory history(load.transaction, table);
  for (auto& [partition, entry] : entries) {
    entry.rows_loaded = std::max<int64_t>(
        0, std::ranges::count(load.messages, partition, &kafka::Message::partition) -
               entry.rows_rejected);
    entry.id = history.add(entry);
  }
  history.save(load.transaction, table);
  const duck::RegisteredBatch rows(RowBatch::of_texts(
      mapped(load.bad_messages,
             [&](const BadMessage& bad) {
               return duck::Row{std::to_string(table), std::to_string(entries.at(bad.partition).id),
                                std::to_string(bad.offset), bad.reason, bad.text};
             }),
      5));
  load.transaction.run(sql::command::Insert{
      {catalog::kInternalSchema, "load_errors"},
      {},
      sql::select(
          {sql::star()},
          sql::row_batch(rows.id(), "_bad", {"table_id", "load_id", "line", "reason", "text"}))});
}

}  // namespace ingot::ingest
