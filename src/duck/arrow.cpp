#include "duck/arrow.h"

#include <deque>

#include "base/error.h"
#include "duck/handles.h"

namespace ingot::duck {
namespace {

using ArrowOptions = Owned<duckdb_arrow_options, duckdb_destroy_arrow_options>;

void require_converted(duckdb_error_data outcome) {
  const Owned<duckdb_error_data, duckdb_destroy_error_data> error(outcome);
  if (outcome && duckdb_error_data_has_error(outcome))
    throw unsupported(duckdb_error_data_message(outcome), "Cast the column to text.");
}

}  // namespace

void export_schema(Result& result, const Fields& fields, ArrowSchema& schema) {
  duckdb_result* raw = result.handle().out();
  std::deque<LogicalType> owned;
  std::vector<duckdb_logical_type> types;
  std::vector<const char*> names;
  for (const auto& field : fields) {
    types.push_back(owned.emplace_back(duckdb_column_logical_type(raw, types.size())).get());
    names.push_back(field.name.c_str());
  }
  const ArrowOptions options(duckdb_result_get_arrow_options(raw));
  require_converted(
      duckdb_to_arrow_schema(options.get(), types.data(), names.data(), types.size(), &schema));
}

bool export_batch(Result& result, ArrowArray& batch) {
  const Chunk chunk(result.handle().fetch());
  if (!chunk.get()) return false;
  const ArrowOptions options(duckdb_result_get_arrow_options(result.handle().out()));
  require_converted(duckdb_data_chunk_to_arrow(options.get(), chunk.get(), &batch));
  return true;
}

}  // namespace ingot::duck
