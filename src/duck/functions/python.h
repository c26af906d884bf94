#pragma once

#include <functional>
#include <string>

#include "base/text.h"

namespace ingot::duck {

/// `_python(definition, text, ...)` calls a Python function in a worker, with a chunk of rows at a
/// time. Arguments and results are text. DuckDB never folds or reuses `_volatile_python`.
inline constexpr const char* kPython = "_python";
inline constexpr const char* kVolatilePython = "_volatile_python";

struct PythonFunction {
  std::string name;
  std::string source;
  std::string handler;
  /// DuckDB's names of the types.
  Strings parameters;
  std::string returns;

  /// As the first argument of `_python`.
  std::string text() const;
  /// Loads the source in a worker. Throws if that fails, or the handler is not there.
  void check(const std::function<void()>& keep_waiting) const;
};

}  // namespace ingot::duck
