#include "cli/messages.h"

#include <ostream>
#include <regex>

#include "base/ranges.h"
#include "cli/commands.h"
#include "cli/output.h"

namespace ingot::cli {
namespace {

constexpr size_t kContext = 70;

// A long line is cut down to the characters around the column.
std::string excerpt(const project::Place& place) {
  if (place.line_text.empty() || may_hold_secret(place.line_text)) return "";
  const std::string& line = place.line_text;
  const auto is_first_byte = [](char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) != 0x80;
  };
  const auto length = static_cast<size_t>(std::ranges::count_if(line, is_first_byte));
  const size_t at = std::min<size_t>(place.column - 1, length);
  const size_t first = length > 2 * kContext && at > kContext ? at - kContext : 0;
  const size_t last = std::min(length, first + 2 * kContext);
  const std::string lead = first > 0 ? "..." : "";
  std::string shown;
  size_t seen = 0;
  for (const char byte : line) {
    seen += is_first_byte(byte) ? 1 : 0;
    if (seen > first && seen <= last) shown += byte == '\t' ? ' ' : byte;
  }
  const std::string number = std::to_string(place.line);
  return "  " + number + " | " + lead + printable(shown) + (last < length ? "..." : "") + "\n  " +
         std::string(number.size(), ' ') + " | " + std::string(lead.size() + at - first, ' ') +
         "^\n";
}

std::string indented(const std::string& text) {
  return join(mapped(split(text, '\n'), printable), "\n  ");
}

}  // namespace

std::string format_message(const std::string& label, const std::string& message,
                           const std::string& hint, const std::optional<project::Place>& place) {
  std::string text = label + ": " + indented(message) + "\n";
  if (place)
    text += "  at " + place->source + ":" + std::to_string(place->line) + ":" +
            std::to_string(place->column) + "\n" + excerpt(*place);
  return hint.empty() ? text : text + "  " + indented(hint) + "\n";
}

std::string format_finding(const checks::Finding& finding,
                           const std::optional<project::Place>& place) {
  const bool has_code = !is_one_of(finding.code, "error warning");
  return format_message(finding.severity == checks::Finding::Severity::Error ? "Error" : "Warning",
                        finding.message + (has_code ? " [" + finding.code + "]" : ""),
                        finding.remedy, place);
}

std::string format_diagnostic(const sql::Diagnostic& diagnostic,
                              const std::optional<project::Place>& place) {
  const bool is_notice = diagnostic.level == sql::Diagnostic::Level::Notice;
  return format_message(
      is_notice ? "Notice" : "Warning",
      diagnostic.message + (diagnostic.code.empty() ? "" : " [" + diagnostic.code + "]"),
      diagnostic.remedy, is_notice ? std::nullopt : place);
}

bool may_hold_secret(const std::string& text) {
  static const std::regex secret(
      R"((credentials|secret|access_key|key_id|token|password)\w*'?\s*[=:]|password'\s*,|://[^/'\s]*(:[^'\s]*)?@)",
      std::regex::icase | std::regex::optimize);
  constexpr size_t kLongest = 10'000;
  return std::regex_search(text.substr(0, kLongest), secret);
}

std::string format_cancellation() {
  return format_message("Error", "cancelled", "The statements before this point are done.");
}

int reporting_errors(std::ostream& err, const std::function<int()>& command) {
  try {
    return command();
  } catch (const project::Faults& faults) {
    for (const auto& [finding, place] : faults.findings) err << format_finding(finding, place);
  } catch (const Error& error) {
    err << format_message("Error", error.message(), error.hint());
    if (error.kind() == ErrorKind::Gate) return kStopped;
  } catch (const std::exception& fault) {
    err << "Error: " << fault.what() << '\n';
  }
  return kFailed;
}

}  // namespace ingot::cli
