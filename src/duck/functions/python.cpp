#include "duck/functions/python.h"

#include <mutex>

#include "duck/functions.h"
#include "duck/handles.h"
#include "duck/vectors/interrupts.h"
#include "worker/worker.h"

namespace ingot::duck {
namespace {

using worker::Json;

/// Keeps the workers between calls, as starting one takes longer than most queries. There are as
/// many as have been needed at one time.
class PythonWorkers {
 public:
  Json call(const Json& request, const std::function<void()>& keep_waiting) {
    const std::shared_ptr<worker::Worker> lent(take().release(), [this](worker::Worker* used) {
      std::unique_ptr<worker::Worker> owned(used);
      const std::scoped_lock lock(mutex_);
      if (owned->is_usable()) idle_.push_back(std::move(owned));
    });
    return lent->call(request, keep_waiting);
  }

 private:
  std::unique_ptr<worker::Worker> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<worker::Worker>();
    std::unique_ptr<worker::Worker> last = std::move(idle_.back());
    idle_.pop_back();
    return last;
  }

  std::mutex mutex_;
  std::vector<std::unique_ptr<worker::Worker>> idle_;
};

Json python_results(std::string_view definition, const Json& rows,
                    const std::function<void()>& keep_waiting) {
  static PythonWorkers workers;
  return workers.call({{"task", "call"}, {"function", definition}, {"rows", rows}}, keep_waiting)
      .at("results");
}

void call_python(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector output) try {
  const idx_t size = duckdb_data_chunk_get_size(input);
  if (size == 0) return;
  Json rows(size, Json::array());
  for (idx_t column = 1; column < duckdb_data_chunk_get_column_count(input); ++column) {
    for (idx_t row = 0; row < size; ++row) {
      const auto text = text_at(duckdb_data_chunk_get_vector(input, column), row);
      rows[row].push_back(text ? Json(*text) : Json());
    }
  }
  const Json results = python_results(
      text_at(duckdb_data_chunk_get_vector(input, 0), 0).value_or(""), rows, throw_if_interrupted);
  for (idx_t row = 0; row < size; ++row) {
    if (results.at(row).is_null()) {
      set_null(output, row);
    } else {
      const auto& text = results[row].get_ref<const std::string&>();
      duckdb_vector_assign_string_element_len(output, row, text.data(), text.size());
    }
  }
} catch (const std::exception& error) {
  duckdb_scalar_function_set_error(info, error.what());
}

}  // namespace

std::string PythonFunction::text() const {
  return Json{{"name", name},
              {"source", source},
              {"handler", handler},
              {"parameters", parameters},
              {"returns", returns}}
      .dump();
}

void PythonFunction::check(const std::function<void()>& keep_waiting) const {
  python_results(text(), Json::array(), keep_waiting);
}

ScalarFunction python_function() {
  return {kPython, DUCKDB_TYPE_VARCHAR, DUCKDB_TYPE_VARCHAR, call_python};
}

}  // namespace ingot::duck
