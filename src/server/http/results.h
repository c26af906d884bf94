#pragma once

#include <nlohmann/json.hpp>

#include "session/session.h"

/// Statements' results, as the Studio gets them.
namespace ingot::server {

using Json = nlohmann::json;

/// The first rows of a result.
struct KeptRows {
  Fields fields;
  std::vector<duck::Row> rows;
  /// The result has more.
  bool is_cut = false;
  size_t bytes = 0;

  /// Reads no more than `most_rows` rows, nor much more than `most_bytes`.
  static KeptRows read(session::Rows& result, size_t most_rows, size_t most_bytes = SIZE_MAX);
  /// Up to `count` of the rows, from `offset` on.
  Json page(size_t offset = 0, size_t count = SIZE_MAX) const;
  /// The bytes of a file with the rows; `format` is csv or parquet.
  std::string as_file(storage::Warehouse& warehouse, const std::string& format) const;
};

/// A session's options with a listener that adds each notice and warning to `remarks`.
session::SessionOptions collecting(Strings& remarks, session::SessionOptions options);

/// Runs a script up to its first error, and returns each statement's result. `describe` gives that
/// of one with rows. An error has its line and, in UTF-16 units, its position in the script.
Json run_script(session::Session& session, Strings& remarks, const std::string& text,
                const std::function<Json(session::Rows&)>& describe);

}  // namespace ingot::server
