#include "duck/vectors/keys.h"

#include "duck/vectors/internals.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/function/create_sort_key.hpp>

#include "base/ranges.h"

namespace ingot::duck {
namespace {

using duckdb::FlatVector;
using duckdb::PhysicalType;

PhysicalType physical_type(const Column& column) {
  return column.vector().GetType().InternalType();
}

// Gives equal intervals the same parts.
Column normalized(const Column& column) {
  if (physical_type(column) != PhysicalType::INTERVAL) return column;
  duckdb::Vector copy = duckdb::Vector::Ref(column.take(first_indexes(column.size())).vector());
  for (auto& interval :
       std::span(FlatVector::GetDataMutable<duckdb::interval_t>(copy), column.size()))
    interval = interval.Normalize();
  return Column(std::move(copy));
}

Column sort_keys(const RowBatch& rows, const std::vector<SortOrder>& orders) {
  duckdb::vector<duckdb::OrderModifiers> modifiers;
  for (const auto& [descending, nulls_first] : orders) {
    modifiers.emplace_back(
        descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
        nulls_first ? duckdb::OrderByNullType::NULLS_FIRST : duckdb::OrderByNullType::NULLS_LAST);
  }
  const RowBatch comparable(mapped(rows.columns(), normalized), rows.rows());
  std::vector<Column> parts;
  for (size_t first = 0; first < rows.rows(); first += STANDARD_VECTOR_SIZE) {
    duckdb::DataChunk chunk;
    slice_into(chunk, comparable, first);
    duckdb::Vector keys(duckdb::LogicalType::BLOB, chunk.size());
    duckdb::CreateSortKeyHelpers::CreateSortKey(chunk, modifiers, keys);
    FlatVector::SetSize(keys, chunk.size());
    keys.Flatten();
    parts.emplace_back(std::move(keys));
  }
  if (parts.empty()) return Column::nulls(Type("BLOB"), 0);
  return parts.size() == 1 ? parts[0] : Column::concatenated(parts);
}

// Nested values as text, which has the sign of a zero where a sort key does not. The sign of a NaN
// is dropped, as it is never stored.
Column with_signs_of_zeros(const Column& nested) {
  const Column texts = cast_to(nested, duckdb::LogicalType::VARCHAR);
  const Strings unsigned_nans = mapped(first_indexes(texts.size()), [&](uint32_t row) {
    return replace_all(texts.text(row).value_or(""), "-nan", "nan");
  });
  return Column::of_texts(
      std::vector<std::optional<std::string_view>>(unsigned_nans.begin(), unsigned_nans.end()));
}

// Columns without nesting, in which two rows are equal just when they are in `rows`.
std::vector<Column> flat_columns(const RowBatch& rows, Equality equality) {
  std::vector<Column> flat;
  for (const Column& column : rows.columns()) {
    const duckdb::LogicalType& type = column.vector().GetType();
    if (!type.IsNested()) {
      flat.push_back(equality == Equality::Sql ? normalized(column) : column);
      continue;
    }
    flat.push_back(sort_keys(RowBatch({column}), {{}}));
    if (equality == Equality::Exact && Type(type.ToString()).has_lookalikes())
      flat.push_back(with_signs_of_zeros(column));
  }
  return flat;
}

std::vector<uint32_t> hashes_of(const std::vector<Column>& flat, size_t rows) {
  std::vector<uint32_t> hashes(rows);
  if (flat.empty() || rows == 0) return hashes;
  duckdb::Vector wide(duckdb::LogicalType::HASH, rows);
  duckdb::VectorOperations::Hash(flat[0].vector(), wide, rows);
  for (const Column& column : std::span(flat).subspan(1))
    duckdb::VectorOperations::CombineHash(wide, column.vector(), rows);
  const auto* values = FlatVector::GetData<duckdb::hash_t>(wide);
  for (size_t row = 0; row < rows; ++row) hashes[row] = values[row] ^ values[row] >> 32;
  return hashes;
}

using SameValue = bool (*)(const void*, size_t, const void*, size_t);

template <typename Value>
bool same_value(const void* a, size_t i, const void* b, size_t j) {
  return static_cast<const Value*>(a)[i] == static_cast<const Value*>(b)[j];
}

template <typename Float, Equality Kind>
bool same_float(const void* a, size_t i, const void* b, size_t j) {
  const Float x = static_cast<const Float*>(a)[i];
  const Float y = static_cast<const Float*>(b)[j];
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) && std::isnan(y);
  return x == y && (Kind == Equality::Sql || std::signbit(x) == std::signbit(y));
}

template <Equality Kind>
SameValue comparison_for(PhysicalType type) {
  if (type == PhysicalType::VARCHAR) return same_value<duckdb::string_t>;
  if (type == PhysicalType::DOUBLE) return same_float<double, Kind>;
  if (type == PhysicalType::FLOAT) return same_float<float, Kind>;
  switch (duckdb::GetTypeIdSize(type)) {
    case 1: return same_value<uint8_t>;
    case 2: return same_value<uint16_t>;
    case 4: return same_value<uint32_t>;
    case 8: return same_value<uint64_t>;
    default: return same_value<std::array<uint64_t, 2>>;
  }
}

}  // namespace

std::vector<uint32_t> hash_rows(const RowBatch& rows) {
  return hashes_of(flat_columns(rows, Equality::Sql), rows.rows());
}

/// A batch's rows, ready to be compared one pair at a time.
struct Groups::Keys {
  struct Values {
    const void* data;
    const duckdb::ValidityMask* validity;
    SameValue same;
  };

  Keys(const RowBatch& rows, Equality equality)
      : columns(flat_columns(rows, equality)), hashes(hashes_of(columns, rows.rows())) {
    const auto comparison =
        equality == Equality::Sql ? comparison_for<Equality::Sql> : comparison_for<Equality::Exact>;
    for (const Column& column : columns) {
      values.push_back({FlatVector::GetData(column.vector()),
                        &FlatVector::Validity(column.vector()), comparison(physical_type(column))});
    }
  }

  bool same(size_t row, const Keys& other, size_t other_row) const {
    for (size_t i = 0; i < values.size(); ++i) {
      const bool is_valid = values[i].validity->RowIsValid(row);
      if (is_valid != other.values[i].validity->RowIsValid(other_row) ||
          (is_valid && !values[i].same(values[i].data, row, other.values[i].data, other_row)))
        return false;
    }
    return true;
  }

  uint32_t group_in(const Groups& groups, size_t row) const {
    uint32_t found = kNoRow;
    groups.chains_.for_each(hashes[row], [&](uint32_t group) {
      if (same(row, *groups.keys_, groups.first_rows_[group])) found = group;
      return found == kNoRow;
    });
    return found;
  }

  std::vector<Column> columns;
  std::vector<uint32_t> hashes;
  std::vector<Values> values;
};

Groups::Groups(const RowBatch& rows, Equality equality)
    : equality_(equality), keys_(std::make_shared<const Keys>(rows, equality)) {
  chains_.reserve(2 * rows.rows());
  of_rows_.reserve(rows.rows());
  for (uint32_t row = 0; row < rows.rows(); ++row) {
    const uint32_t group = keys_->group_in(*this, row);
    of_rows_.push_back(group == kNoRow ? size() : group);
    if (group != kNoRow) continue;
    first_rows_.push_back(row);
    chains_.push(keys_->hashes[row]);
  }
}

Indexes Groups::find(const RowBatch& others) const {
  Indexes groups(others.rows(), kNoRow);
  if (size() == 0 || groups.empty()) return groups;
  const Keys keys(others, equality_);
  const auto type_of = [](const Column& column) { return column.vector().GetType(); };
  if (!std::ranges::equal(keys.columns, keys_->columns, {}, type_of, type_of))
    throw internal_error("keys of different types were compared");
  for (size_t row = 0; row < groups.size(); ++row) groups[row] = keys.group_in(*this, row);
  return groups;
}

RowBatch comparable(RowBatch values) {
  for (const Column& column : values.columns()) {
    if (!is_supported(column.vector().GetType()))
      throw needs_statements("it compares values of type " + column.vector().GetType().ToString());
  }
  return values;
}

SortKeys::SortKeys(const RowBatch& rows, const std::vector<SortOrder>& orders)
    : bytes_(rows.rows()) {
  if (orders.empty()) return;
  const Column& keys = keys_.emplace(sort_keys(comparable(rows), orders));
  const auto* values = FlatVector::GetData<duckdb::string_t>(keys.vector());
  for (size_t row = 0; row < bytes_.size(); ++row)
    bytes_[row] = {values[row].GetData(), values[row].GetSize()};
}

int SortKeys::compare(uint32_t a, uint32_t b) const { return bytes_[a].compare(bytes_[b]); }

Indexes SortKeys::sorted(const Indexes& groups) const {
  Indexes rows = first_indexes(bytes_.size());
  std::ranges::sort(rows, [&](uint32_t a, uint32_t b) {
    return groups[a] != groups[b] ? groups[a] < groups[b] : compare(a, b) < 0;
  });
  return rows;
}

}  // namespace ingot::duck
