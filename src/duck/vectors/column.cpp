#include "duck/vectors/internals.h"

#include <numeric>
#include <shared_mutex>

#include <duckdb/common/types/hugeint.hpp>
#include <duckdb/common/vector/list_vector.hpp>
#include <duckdb/common/vector/string_vector.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "base/ranges.h"

namespace ingot::duck {
namespace {

using duckdb::FlatVector;
using duckdb::LogicalTypeId;
using duckdb::PhysicalType;
using duckdb::Vector;

Vector flat_vector(const duckdb::LogicalType& type, size_t rows) {
  Vector vector(type, std::max<size_t>(rows, 1));
  FlatVector::SetSize(vector, rows);
  return vector;
}

template <typename Value, typename Values>
Column column_of(const duckdb::LogicalType& type, const Values& values) {
  Vector vector = flat_vector(type, values.size());
  std::copy(values.begin(), values.end(), FlatVector::GetDataMutable<Value>(vector));
  return Column(std::move(vector));
}

template <size_t Width>
void gather(const Vector& source, const Indexes& rows, Vector& target) {
  using Value = std::array<char, Width>;
  const auto* from = reinterpret_cast<const Value*>(FlatVector::GetData(source));
  auto* to = reinterpret_cast<Value*>(FlatVector::GetDataMutable(target));
  const duckdb::ValidityMask& validity = FlatVector::Validity(source);
  duckdb::ValidityMask& target_validity = FlatVector::ValidityMutable(target);
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool is_valid = rows[i] != kNoRow && validity.RowIsValid(rows[i]);
    to[i] = is_valid ? from[rows[i]] : Value{};
    if (!is_valid) target_validity.SetInvalid(i);
  }
}

Vector take_nested(const Vector& source, const Indexes& rows) {
  if (source.size() == 0) {
    Vector nulls(duckdb::Value(source.GetType()), duckdb::count_t(rows.size()));
    nulls.Flatten();
    return nulls;
  }
  Indexes present = mapped(rows, [](uint32_t row) { return row == kNoRow ? 0 : row; });
  Vector result(source.GetType(), std::max<size_t>(rows.size(), 1));
  result.Append(source, duckdb::SelectionVector(present.data(), present.size()), present.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == kNoRow) FlatVector::SetNull(result, i, true);
  }
  return result;
}

template <typename Value>
std::vector<std::optional<Int128>> widened(const Vector& vector) {
  std::vector<std::optional<Int128>> integers(vector.size());
  const auto* values = FlatVector::GetDataUnsafe<Value>(vector);
  const duckdb::ValidityMask& validity = FlatVector::Validity(vector);
  for (size_t row = 0; row < integers.size(); ++row) {
    if (!validity.RowIsValid(row)) continue;
    if constexpr (std::is_same_v<Value, duckdb::hugeint_t>) {
      integers[row] = static_cast<Int128>(values[row].upper) << 64 | values[row].lower;
    } else {
      integers[row] = values[row];
    }
  }
  return integers;
}

bool fits(Int128 integer, const duckdb::LogicalType& type) {
  constexpr Int128 kTenToThe19 = 10'000'000'000'000'000'000ULL;
  if (type.id() == LogicalTypeId::DECIMAL)
    return integer > -kTenToThe19 * kTenToThe19 && integer < kTenToThe19 * kTenToThe19;
  return type.id() == LogicalTypeId::HUGEINT || integer == static_cast<int64_t>(integer);
}

// Sort keys tell equal intervals apart, so one inside a list or a struct is not supported.
bool is_supported_element(const duckdb::LogicalType& type) {
  return type.id() != LogicalTypeId::INTERVAL && is_supported(type);
}

}  // namespace

Indexes first_indexes(size_t count) {
  Indexes indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  return indexes;
}

const duckdb::LogicalType& logical_type(const Type& type) {
  static std::shared_mutex mutex;
  static auto& known = *new std::unordered_map<std::string, duckdb::LogicalType>();
  if (const std::shared_lock reading(mutex); known.contains(type.name()))
    return known.at(type.name());
  duckdb::LogicalType parsed;
  with_parser([&](Connection& parser) {
    parsed = guarded([&] { return context_of(parser).ParseLogicalType(type.name()); });
  });
  const std::scoped_lock writing(mutex);
  return known.try_emplace(type.name(), std::move(parsed)).first->second;
}

bool is_supported(const duckdb::LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::LIST:
    case LogicalTypeId::MAP: return is_supported_element(duckdb::ListType::GetChildType(type));
    case LogicalTypeId::STRUCT:
      return std::ranges::all_of(duckdb::StructType::GetChildTypes(type), [](const auto& field) {
        return is_supported_element(field.second);
      });
    case LogicalTypeId::VARCHAR: return duckdb::StringType::GetCollation(type).empty();
    case LogicalTypeId::BLOB: return true;
    case LogicalTypeId::TIME_TZ:
    case LogicalTypeId::SQLNULL: return false;
    default: return duckdb::TypeIsConstantSize(type.InternalType());
  }
}

bool is_supported(const Type& type) try {
  return is_supported(logical_type(type));
} catch (const Error&) {
  // Some types that DuckDB infers have a name that it cannot parse.
  return false;
}

Column::Column(Vector&& flat) : vector_(std::make_shared<const Vector>(std::move(flat))) {}

Column Column::nulls(const Type& type, size_t rows) {
  const Column none(flat_vector(logical_type(type), 0));
  return rows == 0 ? none : none.take(Indexes(rows, kNoRow));
}

Column Column::of_numbers(std::span<const int64_t> numbers) {
  return column_of<int64_t>(duckdb::LogicalType::BIGINT, numbers);
}

Column Column::of_doubles(std::span<const double> numbers) {
  return column_of<double>(duckdb::LogicalType::DOUBLE, numbers);
}

Column Column::of_booleans(const std::vector<bool>& truths) {
  return column_of<bool>(duckdb::LogicalType::BOOLEAN, truths);
}

Column Column::of_texts(std::span<const std::optional<std::string_view>> texts) {
  Vector vector = flat_vector(duckdb::LogicalType::VARCHAR, texts.size());
  auto* values = FlatVector::GetDataMutable<duckdb::string_t>(vector);
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = texts[row].value_or("");
    values[row] = duckdb::StringVector::AddStringOrBlob(vector, text.data(), text.size());
    if (!texts[row]) FlatVector::SetNull(vector, row, true);
  }
  return Column(std::move(vector));
}

Column Column::of_integers(const Type& type, std::span<const std::optional<Int128>> integers) {
  const duckdb::LogicalType& logical = logical_type(type);
  Vector vector = flat_vector(logical, integers.size());
  for (size_t row = 0; row < integers.size(); ++row) {
    const Int128 integer = integers[row].value_or(0);
    if (!fits(integer, logical))
      throw Error(ErrorKind::Data, "a sum is out of range for " + type.name());
    if (!integers[row]) FlatVector::SetNull(vector, row, true);
    if (logical.InternalType() == PhysicalType::INT64) {
      FlatVector::GetDataMutable<int64_t>(vector)[row] = static_cast<int64_t>(integer);
    } else {
      FlatVector::GetDataMutable<duckdb::hugeint_t>(vector)[row] =
          duckdb::hugeint_t(static_cast<int64_t>(integer >> 64), static_cast<uint64_t>(integer));
    }
  }
  return Column(std::move(vector));
}

Column Column::repeated(const Type& type, int64_t integer, size_t rows) {
  return column_of<int64_t>(logical_type(type), std::vector(rows, integer));
}

Column Column::concatenated(std::span<const Column> parts) {
  size_t rows = 0;
  for (const Column& part : parts) rows += part.size();
  Vector all(parts.front().vector().GetType(), std::max<size_t>(rows, 1));
  for (const Column& part : parts) {
    if (part.vector().GetType() != all.GetType())
      throw internal_error("columns of different types were concatenated");
    all.Append(part.vector(), part.size());
  }
  return Column(std::move(all));
}

size_t Column::size() const { return vector_->size(); }
size_t Column::bytes() const { return vector_->GetDataSize(); }
bool Column::has_type(const Type& type) const { return vector_->GetType() == logical_type(type); }
bool Column::is_nested() const { return vector_->GetType().IsNested(); }
bool Column::has_nulls() const { return !FlatVector::Validity(*vector_).CheckAllValid(size()); }
bool Column::is_null(size_t row) const { return FlatVector::IsNull(*vector_, row); }

std::span<const int64_t> Column::numbers() const {
  return {FlatVector::GetData<int64_t>(*vector_), size()};
}

bool Column::holds_integers() const {
  const PhysicalType type = vector_->GetType().InternalType();
  return type == PhysicalType::BOOL ||
         (duckdb::TypeIsIntegral(type) && type != PhysicalType::UINT128);
}

std::vector<std::optional<Int128>> Column::integers() const {
  switch (vector_->GetType().InternalType()) {
    case PhysicalType::BOOL:
    case PhysicalType::UINT8: return widened<uint8_t>(*vector_);
    case PhysicalType::UINT16: return widened<uint16_t>(*vector_);
    case PhysicalType::UINT32: return widened<uint32_t>(*vector_);
    case PhysicalType::UINT64: return widened<uint64_t>(*vector_);
    case PhysicalType::INT8: return widened<int8_t>(*vector_);
    case PhysicalType::INT16: return widened<int16_t>(*vector_);
    case PhysicalType::INT32: return widened<int32_t>(*vector_);
    case PhysicalType::INT64: return widened<int64_t>(*vector_);
    case PhysicalType::INT128: return widened<duckdb::hugeint_t>(*vector_);
    default: throw needs_statements("it sums values of type " + vector_->GetType().ToString());
  }
}

Indexes Column::true_rows() const {
  Indexes rows;
  const bool* truths = FlatVector::GetData<bool>(*vector_);
  const duckdb::ValidityMask& validity = FlatVector::Validity(*vector_);
  for (size_t row = 0, count = size(); row < count; ++row) {
    if (validity.RowIsValid(row) && truths[row]) rows.push_back(row);
  }
  return rows;
}

Cell Column::text(size_t row) const {
  if (is_null(row)) return std::nullopt;
  return FlatVector::GetData<duckdb::string_t>(*vector_)[row].GetString();
}

Column Column::take(const Indexes& rows) const {
  const duckdb::LogicalType& type = vector_->GetType();
  if (type.IsNested() && !rows.empty()) return Column(take_nested(*vector_, rows));
  Vector result = flat_vector(type, rows.size());
  if (rows.empty()) return Column(std::move(result));
  switch (duckdb::GetTypeIdSize(type.InternalType())) {
    case 1: gather<1>(*vector_, rows, result); break;
    case 2: gather<2>(*vector_, rows, result); break;
    case 4: gather<4>(*vector_, rows, result); break;
    case 8: gather<8>(*vector_, rows, result); break;
    default: gather<16>(*vector_, rows, result);
  }
  if (type.InternalType() == PhysicalType::VARCHAR) result.AddHeapReference(*vector_);
  return Column(std::move(result));
}

Column Column::cast(const Type& type) const {
  return has_type(type) ? *this : cast_to(*this, logical_type(type));
}

Column cast_to(const Column& column, const duckdb::LogicalType& type) {
  BatchBuilder result({type}, column.size());
  for (size_t first = 0; first < column.size(); first += STANDARD_VECTOR_SIZE) {
    duckdb::DataChunk source;
    duckdb::DataChunk target;
    slice_into(source, RowBatch({column}), first);
    target.Initialize(duckdb::Allocator::DefaultAllocator(), {type}, source.size());
    guarded([&] {
      duckdb::VectorOperations::DefaultCast(source.data[0], target.data[0], source.size());
    });
    target.SetChildCardinality(source.size());
    result.add(target);
  }
  return result.finish().column(0);
}

std::vector<Column::List> Column::lists() const {
  std::vector<List> lists(size());
  const auto* entries = FlatVector::GetData<duckdb::list_entry_t>(*vector_);
  for (size_t row = 0; row < lists.size(); ++row) {
    if (!is_null(row)) lists[row] = {entries[row].offset, entries[row].length};
  }
  return lists;
}

Column Column::elements() const {
  Vector child = Vector::Ref(duckdb::ListVector::GetChild(*vector_));
  child.Flatten();
  return Column(std::move(child));
}

void ColumnBuffer::append(const Column& more, size_t expected_rows) {
  if (!vector_)
    vector_ = std::make_shared<Vector>(more.vector().GetType(), expected_rows + more.size());
  vector_->Append(more.vector(), more.size(), duckdb::VectorAppendMode::ALLOW_RESIZE);
  bytes_ += more.bytes();
}

void ColumnBuffer::truncate(size_t rows) {
  if (rows == 0) *this = {};
  if (rows >= size()) return;
  // The heap of a column of text does not shrink.
  if (duckdb::TypeIsConstantSize(vector_->GetType().InternalType()))
    bytes_ = bytes_ / size() * rows;
  FlatVector::SetSize(*vector_, rows);
}

size_t ColumnBuffer::size() const { return vector_ ? vector_->size() : 0; }

}  // namespace ingot::duck
