#pragma once

#include <filesystem>

#include "session/checks.h"

namespace ingot::session {

/// SQL text, and what to call it in messages.
struct Source {
  std::string name;
  std::string text;
};

Source read_source(const std::filesystem::path& file);
/// The files themselves, and the .sql files under each folder, in the order of their names.
std::vector<Source> read_sources(const std::vector<std::string>& paths);

/// A point in a source, with its line for showing.
struct Place {
  std::string source;
  int line = 0;
  /// In characters, from 1.
  int column = 0;
  std::string line_text;

  /// `offset` is into `statement`, which begins on `first_line`. Without one, the statement's
  /// start.
  static Place in(const std::string& source, const std::string& statement, int first_line,
                  Offset offset);
};

struct PlacedFinding {
  Finding finding;
  Place place;
};

/// Runs the sources in a warehouse in memory, and returns their errors and anti-patterns.
std::vector<PlacedFinding> check_project(const std::vector<Source>& sources,
                                         const engine::WarehouseOptions& warehouse,
                                         SessionOptions options);

}  // namespace ingot::session
