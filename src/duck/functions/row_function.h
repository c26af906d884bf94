#pragma once

#include <utility>
#include <vector>

#include "base/error.h"
#include "duck/handles.h"

/// Wraps plain C++ functions as DuckDB scalar functions, whose SQL types follow from the signature.
/// A NULL argument gives NULL unless its parameter is a std::optional. An exception fails the
/// query.
namespace ingot::duck {

/// A BLOB argument.
struct Bytes {
  std::string_view value;
};
/// A BLOB result.
struct Blob {
  std::string value;
};
/// A JSON result. A JSON argument is taken as text.
struct JsonText {
  std::string value;
};
/// A TIMESTAMP or a TIMESTAMPTZ, by `Id`, in microseconds since 1970.
template <duckdb_type Id>
struct Micros {
  int64_t value;
};

template <duckdb_type Id>
struct Typed {
  static duckdb_logical_type type() { return duckdb_create_logical_type(Id); }
};

template <typename T, duckdb_type Id>
struct FixedCodec : Typed<Id> {
  static T read(const void* data, idx_t row) { return static_cast<const T*>(data)[row]; }
  static void write(duckdb_vector vector, idx_t row, T value) {
    static_cast<T*>(duckdb_vector_get_data(vector))[row] = value;
  }
};

/// Maps a C++ type to its SQL type, and reads or writes it in a vector.
template <typename T>
struct Codec;
template <>
struct Codec<bool> : FixedCodec<bool, DUCKDB_TYPE_BOOLEAN> {};
template <>
struct Codec<int64_t> : FixedCodec<int64_t, DUCKDB_TYPE_BIGINT> {};
template <>
struct Codec<double> : FixedCodec<double, DUCKDB_TYPE_DOUBLE> {};
template <>
struct Codec<duckdb_interval> : FixedCodec<duckdb_interval, DUCKDB_TYPE_INTERVAL> {};
template <duckdb_type Id>
struct Codec<Micros<Id>> : FixedCodec<Micros<Id>, Id> {};

template <>
struct Codec<std::string_view> : Typed<DUCKDB_TYPE_VARCHAR> {
  static std::string_view read(const void* data, idx_t row) {
    return view_of(static_cast<const duckdb_string_t*>(data)[row]);
  }
  static void write(duckdb_vector vector, idx_t row, std::string_view value) {
    duckdb_unsafe_vector_assign_string_element_len(vector, row, value.data(), value.size());
  }
};
template <>
struct Codec<std::string> : Codec<std::string_view> {};

template <>
struct Codec<Bytes> : Typed<DUCKDB_TYPE_BLOB> {
  static Bytes read(const void* data, idx_t row) { return {Codec<std::string>::read(data, row)}; }
};

template <>
struct Codec<Blob> : Typed<DUCKDB_TYPE_BLOB> {
  static void write(duckdb_vector vector, idx_t row, const Blob& blob) {
    Codec<std::string>::write(vector, row, blob.value);
  }
};

template <>
struct Codec<JsonText> {
  static duckdb_logical_type type();
  static void write(duckdb_vector vector, idx_t row, const JsonText& json) {
    Codec<std::string>::write(vector, row, json.value);
  }
};

template <typename T>
struct Codec<std::optional<T>> : Codec<T> {
  static void write(duckdb_vector vector, idx_t row, const std::optional<T>& value) {
    value ? Codec<T>::write(vector, row, *value) : set_null(vector, row);
  }
};

/// Reserves a list of `size` elements for `row`, and returns the index of its first element in the
/// child vector.
idx_t start_list(duckdb_vector lists, idx_t row, idx_t size);

template <typename T>
struct Codec<std::vector<T>> {
  static duckdb_logical_type type() {
    return duckdb_create_list_type(LogicalType(Codec<T>::type()).get());
  }
  static void write(duckdb_vector vector, idx_t row, const std::vector<T>& elements) {
    idx_t place = start_list(vector, row, elements.size());
    for (const auto& element : elements)
      Codec<T>::write(duckdb_list_vector_get_child(vector), place++, element);
  }
};

/// Reads one argument from the rows of a chunk.
template <typename T>
class Argument {
 public:
  Argument(duckdb_data_chunk input, idx_t index)
      : data_(duckdb_vector_get_data(duckdb_data_chunk_get_vector(input, index))),
        validity_(duckdb_vector_get_validity(duckdb_data_chunk_get_vector(input, index))) {}

  bool is_usable(idx_t row) const { return kTakesNull || is_valid(row); }
  T at(idx_t row) const { return !kTakesNull || is_valid(row) ? Codec<T>::read(data_, row) : T(); }

 private:
  static constexpr bool kTakesNull = requires(T value) { value.has_value(); };

  bool is_valid(idx_t row) const { return !validity_ || ((validity_[row / 64] >> row % 64) & 1U); }

  const void* data_;
  const uint64_t* validity_;
};

struct RowFunction {
  using TypeMaker = duckdb_logical_type (*)();

  const char* name;
  std::vector<TypeMaker> parameters;
  TypeMaker result;
  duckdb_scalar_function_t body;
};
using RowFunctions = std::vector<RowFunction>;

/// Adapts `Function` to DuckDB's interface, by calling it for each row of a chunk.
template <auto Function>
struct RowLoop;

template <typename Returned, typename... Parameters, Returned (*Function)(Parameters...)>
struct RowLoop<Function> {
  static RowFunction named(const char* name) {
    return {name, {Codec<Parameters>::type...}, Codec<Returned>::type, run};
  }

  static void run(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) {
    const auto each_row = [&](const Argument<Parameters>&... arguments) {
      for (idx_t row = 0, size = duckdb_data_chunk_get_size(input); row < size; ++row) {
        if ((arguments.is_usable(row) && ...)) {
          Codec<Returned>::write(output, row, Function(arguments.at(row)...));
        } else {
          set_null(output, row);
        }
      }
    };
    try {
      [&]<size_t... Index>(std::index_sequence<Index...> /*all*/) {
        each_row(Argument<Parameters>(input, Index)...);
      }(std::index_sequence_for<Parameters...>());
    } catch (const std::exception& error) {
      duckdb_scalar_function_set_error(info, error.what());
    }
  }
};

/// Defines the SQL function `name`, as in `row_function<reversed>("_reverse")`.
template <auto Function>
RowFunction row_function(const char* name) {
  return RowLoop<Function>::named(name);
}

RowFunctions text_functions();
RowFunctions similarity_functions();
RowFunctions binary_functions();
RowFunctions number_functions();
RowFunctions number_format_functions();
RowFunctions time_format_functions();
RowFunctions time_reading_functions();
RowFunctions variant_functions();
RowFunctions variant_tree_functions();
RowFunctions identifier_functions();
RowFunctions distribution_functions();
RowFunctions array_functions();
RowFunctions postgres_functions();
RowFunctions singdata_functions();
RowFunctions exact_sum_functions();

/// Registers all the groups above.
void register_row_functions(duckdb_connection connection);

}  // namespace ingot::duck
