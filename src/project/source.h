#pragma once

#include <filesystem>

#include "checks/checks.h"
#include "session/session.h"

/// Folders of definitions: reading, ordering, applying and testing them.
namespace ingot::project {

/// The text of an SQL or YAML file, and its name in messages.
struct Source {
  std::string name;
  std::string text;
  /// The project's folder; empty for the working directory.
  std::string folder;

  bool is_yaml() const { return lower(name).ends_with(".yaml") || lower(name).ends_with(".yml"); }
  /// Whether it is the project's ingot.yaml, rather than a contract of that name.
  bool is_settings() const;
};

Source read_source(const std::filesystem::path& file);
/// Reads the named files, and those under each named folder except its tests, sorted by name.
std::vector<Source> read_sources(const Strings& paths);
/// The YAML files under a folder; none if it is not there.
std::vector<Source> sources_under(const std::string& folder);
std::vector<Source> read_tests(const Strings& paths);

/// A position in a source, with the text of its line for error messages.
struct Place {
  std::string source;
  int line = 0;
  /// In characters, from 1.
  int column = 0;
  std::string line_text;

  /// `offset` is into `statement`, which begins on `first_line`. kNoOffset means the statement's
  /// start.
  static Place in(const std::string& source, const std::string& statement, int first_line,
                  Offset offset);
};

struct PlacedFinding {
  checks::Finding finding;
  Place place;
};

PlacedFinding placed(const Error& error, Place place);

/// Errors in a project's files.
class Faults : public Error {
 public:
  explicit Faults(std::vector<PlacedFinding> findings)
      : Error(ErrorKind::Invalid, findings.at(0).finding.message), findings(std::move(findings)) {}
  Faults(const Error& error, Place place)
      : Error(error), findings{placed(error, std::move(place))} {}

  std::vector<PlacedFinding> findings;
};

/// Receives notices and warnings. The place is unset for those that concern no statement.
using Reporter = std::function<void(const sql::Diagnostic&, const std::optional<Place>&)>;

}  // namespace ingot::project
