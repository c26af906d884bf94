#include "duck/vectors/internals.h"

#include <nlohmann/json.hpp>

#include "base/ranges.h"

namespace ingot::duck {
namespace {

std::string with_bad_bytes_replaced(std::string_view text) {
  using Json = nlohmann::json;
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

bool is_every_row(const Indexes& rows, size_t count) {
  if (rows.size() != count) return false;
  for (size_t i = 0; i < count; ++i) {
    if (rows[i] != i) return false;
  }
  return true;
}

}  // namespace

void slice_into(duckdb::DataChunk& chunk, const RowBatch& batch, size_t first) {
  const size_t end = std::min<size_t>(batch.rows(), first + STANDARD_VECTOR_SIZE);
  chunk.data.clear();
  chunk.data.reserve(batch.width());
  for (const Column& column : batch.columns()) {
    const bool is_whole = first == 0 && end == batch.rows();
    chunk.data.push_back(is_whole ? duckdb::Vector::Ref(column.vector())
                                  : duckdb::Vector(column.vector(), first, end));
  }
  chunk.SetCardinalityUnsafe(end - first);
}

BatchBuilder::BatchBuilder(const duckdb::vector<duckdb::LogicalType>& types, size_t expected_rows) {
  vectors_.reserve(types.size());
  for (const auto& type : types) vectors_.emplace_back(type, std::max<size_t>(expected_rows, 1));
}

void BatchBuilder::add(const duckdb::DataChunk& chunk) {
  add(chunk, *duckdb::FlatVector::IncrementalSelectionVector(), chunk.size());
}

void BatchBuilder::add(const duckdb::DataChunk& chunk, const duckdb::SelectionVector& chosen,
                       size_t count) {
  for (size_t i = 0; i < vectors_.size(); ++i)
    vectors_[i].Append(chunk.data[i], chosen, count, duckdb::VectorAppendMode::ALLOW_RESIZE);
  rows_ += count;
}

RowBatch BatchBuilder::finish() {
  std::vector<Column> columns;
  columns.reserve(vectors_.size());
  for (auto& vector : vectors_) columns.emplace_back(std::move(vector));
  return {std::move(columns), rows_};
}

RowBatch::RowBatch(std::vector<Column> columns)
    : columns_(std::move(columns)), rows_(columns_.at(0).size()) {}

std::optional<RowBatch> RowBatch::read(Result& result, size_t most_rows) {
  duckdb::vector<duckdb::LogicalType> types;
  for (idx_t i = 0; i < duckdb_column_count(result.handle().out()); ++i) {
    const LogicalType type(duckdb_column_logical_type(result.handle().out(), i));
    types.push_back(*reinterpret_cast<duckdb::LogicalType*>(type.get()));
  }
  BatchBuilder rows(types, 0);
  while (rows.rows() <= most_rows) {
    const Chunk chunk(result.handle().fetch());
    if (!chunk.get()) return rows.finish();
    rows.add(unwrapped(chunk.get()));
  }
  return std::nullopt;
}

RowBatch RowBatch::of_texts(const std::vector<Row>& rows, size_t width) {
  std::vector<Column> columns;
  columns.reserve(width);
  std::deque<std::string> mended;
  for (size_t i = 0; i < width; ++i) {
    columns.push_back(
        Column::of_texts(mapped(rows, [&](const Row& row) -> std::optional<std::string_view> {
          const Cell& text = row.at(i);
          if (!text || is_utf8(*text)) return text;
          return mended.emplace_back(with_bad_bytes_replaced(*text));
        })));
  }
  return {std::move(columns), rows.size()};
}

RowBatch RowBatch::empty(const std::vector<Type>& types) {
  return {mapped(types, [](const Type& type) { return Column::nulls(type, 0); }), 0};
}

RowBatch RowBatch::concatenated(const std::vector<RowBatch>& parts) {
  std::vector<const RowBatch*> filled;
  RowBatch all;
  for (const RowBatch& part : parts) {
    if (part.rows() > 0) filled.push_back(&part);
    all.rows_ += part.rows();
  }
  if (filled.size() < 2) return filled.empty() ? parts.at(0) : *filled[0];
  for (size_t i = 0; i < filled[0]->width(); ++i) {
    all.columns_.push_back(Column::concatenated(
        mapped(filled, [&](const RowBatch* part) { return part->column(i); })));
  }
  return all;
}

size_t RowBatch::bytes() const {
  size_t total = 0;
  for (const Column& column : columns_) total += column.bytes();
  return total;
}

std::vector<Row> RowBatch::texts() const {
  return mapped(first_indexes(rows_), [&](uint32_t row) {
    return mapped(columns_, [&](const Column& column) { return column.text(row); });
  });
}

RowBatch RowBatch::with_rows(const Indexes& rows) const {
  if (is_every_row(rows, rows_)) return *this;
  return {mapped(columns_, [&](const Column& column) { return column.take(rows); }), rows.size()};
}

RowBatch RowBatch::with_columns(const Positions& positions) const {
  return {mapped(positions, [&](size_t position) { return column(position); }), rows_};
}

RowBatch RowBatch::with_columns(size_t first, size_t end) const {
  const auto wanted = std::span(columns_).subspan(first, end - first);
  return {{wanted.begin(), wanted.end()}, rows_};
}

RowBatch RowBatch::beside(const RowBatch& more) const {
  return {ingot::concatenated(columns_, more.columns_), rows_};
}

RowBatch RowBatch::beside(const Column& more) const {
  return {ingot::concatenated(columns_, {more}), rows_};
}

}  // namespace ingot::duck
