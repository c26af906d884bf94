#include "duck/diagnosis.h"

#include <nlohmann/json.hpp>

namespace ingot::duck {
namespace {

ErrorKind kind_of(const std::string& type) {
  if (type == "Parser" || type == "Syntax") return ErrorKind::Syntax;
  if (same_name(type, "Interrupt")) return ErrorKind::Cancelled;
  if (type == "TransactionContext") return ErrorKind::Conflict;
  if (type == "Not implemented") return ErrorKind::Unsupported;
  if (type == "INTERNAL" || type == "FATAL") return ErrorKind::Internal;
  const bool about_values = type == "Conversion" || type == "Out of Range" ||
                            type == "Invalid Input" || type == "Constraint" || type == "Decimal";
  return about_values ? ErrorKind::Data : ErrorKind::Invalid;
}

Strings quoted_words(std::string_view text) {
  Strings words;
  const Strings parts = split(text, '"');
  for (size_t i = 1; i < parts.size(); i += 2) words.push_back(parts[i]);
  return words;
}

// DuckDB lists all candidate names after the cause; the nearest one makes a better hint.
std::string suggestion(const std::string& cause, const std::string& candidates) {
  const Strings named = quoted_words(cause);
  Strings offered = quoted_words(candidates);
  if (named.empty() || offered.empty()) return std::string(trim(candidates));
  std::erase_if(offered,
                [](const std::string& name) { return name.find("_ingot_") != std::string::npos; });
  if (offered.empty()) return "";
  const std::string nearest = did_you_mean(named.back(), offered);
  return nearest.empty() ? "The nearest names are " + join(offered, ", ") + "." : nearest;
}

std::string without_internal_names(std::string message) {
  for (const char* tail :
       {" when casting from source column ", "\nStack Trace:", "\n\tCandidate functions:"}) {
    message = message.substr(0, message.find(tail));
  }
  return std::string(trim(message));
}

// Rewords errors about disk space, memory, corruption and permissions. DuckDB's own advice names
// settings that Ingot does not have.
std::optional<Error> resource_error(const std::string& type, const std::string& message) {
  const auto says = [&](const char* part) { return message.find(part) != std::string::npos; };
  const std::string cause = message.substr(0, message.find('\n'));
  if (says("No space left") || says("File too large") || says("quota exceeded"))
    return disk_full(cause);
  if (type == "Out of Memory" || says("failed to pin block") || says("could not allocate block"))
    return invalid("there is not enough memory: " + cause,
                   "Raise --memory-limit, or lower --threads.");
  if (says("max_expression_depth"))
    return invalid("an expression is nested past the limit of depth",
                   "Compute its inner part in a subquery.");
  if (says("Corrupt database file"))
    return invalid("the warehouse is damaged: " + cause, "Restore it from a backup.");
  if (says("Permission denied") || says("Read-only file system"))
    return invalid(cause, "Check the path and its permissions.");
  return std::nullopt;
}

// For `sum(x) AS x` where there is no column x, DuckDB blames the alias, and gives no position.
std::optional<Error> missing_column(const std::string& message, std::string_view sql) {
  if (message.find("referenced that exists in the SELECT clause") == std::string::npos)
    return std::nullopt;
  const std::string column = '"' + quoted_words(message).at(0) + '"';
  size_t use = sql.find(column);
  while (use != std::string_view::npos && sql.substr(0, use).ends_with(" AS "))
    use = sql.find(column, use + 1);
  return invalid(fmt::format("Referenced column {} not found in FROM clause", column),
                 "An alias can be used only after the item that defines it.",
                 use == std::string_view::npos ? kNoOffset : static_cast<Offset>(use))
      .with(Condition::UndefinedColumn);
}

}  // namespace

Condition condition_in(std::string_view message) {
  struct Wording {
    std::string_view start;
    std::string_view part;
    Condition condition;
  };
  constexpr Wording kWordings[] = {{"Could not convert", "", Condition::InvalidText},
                                   {"Referenced column", "", Condition::UndefinedColumn},
                                   {"Column ", " does not exist", Condition::UndefinedColumn},
                                   {"Column ", " not found", Condition::UndefinedColumn},
                                   {"", "does not have a column", Condition::UndefinedColumn},
                                   {"", "Function with name", Condition::UndefinedFunction},
                                   {"No function matches", "", Condition::UndefinedFunction},
                                   {"", " already exists", Condition::DuplicateObject},
                                   {"", "which is NOT NULL", Condition::NotNullViolation},
                                   {"", "ivision by zero", Condition::DivisionByZero},
                                   {"Overflow", "", Condition::OutOfRange},
                                   {"", "out of range", Condition::OutOfRange},
                                   {"", "Could not set lock", Condition::FileLocked},
                                   {"", "not a valid DuckDB database", Condition::NotADatabase},
                                   {"", "Could not read enough bytes", Condition::TruncatedFile},
                                   {"", "Could not read all bytes", Condition::TruncatedFile}};
  for (const auto& [start, part, condition] : kWordings) {
    if (message.starts_with(start) && message.find(part) != std::string_view::npos)
      return condition;
  }
  return Condition::Other;
}

Error diagnose(const std::string& report, std::string_view sql) {
  const auto details = nlohmann::json::parse(
      report.substr(std::min(report.find("{\""), report.size())), nullptr, false);
  std::string type = report.substr(0, report.find(" Error: "));
  std::string message = report;
  Offset offset = kNoOffset;
  if (details.is_object() && details.contains("exception_message")) {
    type = details.value("exception_type", "");
    message = details.value("exception_message", "");
    offset = static_cast<Offset>(parse_integer(details.value("position", "")).value_or(kNoOffset));
  }
  if (kind_of(type) == ErrorKind::Cancelled) return {ErrorKind::Cancelled, "cancelled"};
  if (auto reworded =
          kind_of(type) == ErrorKind::Data ? std::nullopt : resource_error(type, message))
    return *reworded;
  if (auto missing = type == "Binder" ? missing_column(message, sql) : std::nullopt)
    return *missing;
  message = without_internal_names(message);
  for (const char* lead : {"\nCandidate bindings:", "\nCandidate tables:", "\nDid you mean"}) {
    if (const size_t at = message.find(lead); at != std::string::npos) {
      const std::string cause(trim(std::string_view(message).substr(0, at)));
      return Error(kind_of(type), cause, suggestion(cause, message.substr(at)), offset)
          .with(condition_in(cause));
    }
  }
  return Error(kind_of(type), message, {}, offset).with(condition_in(message));
}

}  // namespace ingot::duck
