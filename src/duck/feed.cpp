#include "duck/feed.h"

#include <cstring>
#include <map>
#include <mutex>
#include <random>
#include <thread>

#include "duck/functions.h"
#include "duck/handles.h"
#include "duck/registry.h"

namespace ingot::duck {

struct Batch::Column {
  duckdb_vector vector;
  void* data;
};

namespace {

struct Reading {
  std::shared_ptr<Feed> feed;
  std::mutex mutex;
};

using CurrentPart = std::unique_ptr<Feed::Part>;

Registry<std::shared_ptr<Feed>>& open_feeds() {
  static auto& registry = *new Registry<std::shared_ptr<Feed>>();
  return registry;
}

void bind_feed(duckdb_bind_info info) {
  const std::shared_ptr<Feed> feed = open_feeds().find(info).value_or(nullptr);
  if (!feed) return duckdb_bind_set_error(info, "there is no such feed");
  for (const auto& [name, type] : feed->fields()) {
    const LogicalType column(duckdb_create_logical_type(type.is_text()   ? DUCKDB_TYPE_VARCHAR
                                                        : type.is_date() ? DUCKDB_TYPE_DATE
                                                                         : DUCKDB_TYPE_BIGINT));
    duckdb_bind_add_result_column(info, name.c_str(), column.get());
  }
  duckdb_bind_set_bind_data(info, new Reading{feed}, destroy<Reading>);
}

void start_feed(duckdb_init_info info) {
  const auto& reading = *static_cast<Reading*>(duckdb_init_get_bind_data(info));
  duckdb_init_set_max_threads(
      info, reading.feed->is_parallel() ? std::thread::hardware_concurrency() : 1);
}

void start_thread(duckdb_init_info info) {
  duckdb_init_set_init_data(info, new CurrentPart(), destroy<CurrentPart>);
}

void fill_batch(Reading& reading, CurrentPart& part, Batch& batch) {
  while (true) {
    if (part) part->fill(batch);
    if (batch.is_full()) return;
    const std::scoped_lock lock(reading.mutex);
    part = reading.feed->next_part();
    if (!part) return;
  }
}

void read_feed(duckdb_function_info info, duckdb_data_chunk output) {
  try {
    std::vector<Batch::Column> columns;
    for (idx_t i = 0; i < duckdb_data_chunk_get_column_count(output); ++i) {
      duckdb_vector vector = duckdb_data_chunk_get_vector(output, i);
      columns.push_back({vector, duckdb_vector_get_data(vector)});
    }
    Batch batch(columns, duckdb_vector_size());
    fill_batch(*static_cast<Reading*>(duckdb_function_get_bind_data(info)),
               *static_cast<CurrentPart*>(duckdb_function_get_local_init_data(info)), batch);
    duckdb_data_chunk_set_size(output, batch.rows());
  } catch (const std::exception& error) {
    duckdb_function_set_error(info, error.what());
  }
}

}  // namespace

void Batch::set_null(size_t column) { duck::set_null(columns_[column].vector, rows_); }

void Batch::set_number(size_t column, int64_t value) {
  static_cast<int64_t*>(columns_[column].data)[rows_] = value;
}

void Batch::set_date(size_t column, std::chrono::sys_days day) {
  static_cast<int32_t*>(columns_[column].data)[rows_] =
      static_cast<int32_t>(day.time_since_epoch().count());
}

void Batch::copy_text(size_t column, std::string_view text) {
  if (text.size() <= kInlineBytes) return borrow_text(column, text);
  duckdb_vector_assign_string_element_len(columns_[column].vector, rows_, text.data(), text.size());
}

void Batch::borrow_text(size_t column, std::string_view text) {
  borrow(text, static_cast<duckdb_string_t*>(columns_[column].data)[rows_]);
}

OpenFeed::OpenFeed(std::shared_ptr<Feed> feed) : id_(open_feeds().add(std::move(feed))) {}
OpenFeed::~OpenFeed() { open_feeds().remove(id_); }

TableFunction feed_function() { return {kFeed, bind_feed, start_feed, start_thread, read_feed}; }

}  // namespace ingot::duck
