#include "base/error.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <cerrno>
#include <system_error>
#include "base/text.h"

namespace ingot {
namespace {

size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

Error::Error(ErrorKind kind, std::string message, std::string hint, Offset offset)
    : kind_(kind), message_(std::move(message)), hint_(std::move(hint)), offset_(offset) {}

std::string_view Error::sqlstate() const {
  switch (kind_) {
    case ErrorKind::Syntax: return "42601";
    case ErrorKind::Invalid: return "42000";
    case ErrorKind::Data: return "22000";
    case ErrorKind::Denied: return "42501";
    case ErrorKind::Gate: return "23514";
    case ErrorKind::Unsupported: return "0A000";
    case ErrorKind::Conflict: return "40001";
    case ErrorKind::Cancelled: return "57014";
    case ErrorKind::Internal: break;
  }
  return "XX000";
}

Error Error::at(Offset offset) const {
  return Error(kind_, message_, hint_, offset).with(condition_);
}

Error Error::with(Condition condition) const {
  Error error = *this;
  error.condition_ = condition;
  return error;
}

Error Error::within(const std::string& context) const {
  return Error(kind_, context + ": " + message_, hint_, offset_).with(condition_);
}

Error syntax_error(std::string message, Offset offset, std::string hint) {
  return {ErrorKind::Syntax, std::move(message), std::move(hint), offset};
}

Error invalid(std::string message, std::string hint, Offset offset) {
  return {ErrorKind::Invalid, std::move(message), std::move(hint), offset};
}

Error unsupported(std::string message, std::string hint, Offset offset) {
  return {ErrorKind::Unsupported, std::move(message), std::move(hint), offset};
}

Error needs_statements(std::string reason) {
  return unsupported(std::move(reason)).with(Condition::NeedsStatements);
}

Error internal_error(const std::string& message) {
  return {ErrorKind::Internal, "internal error: " + message,
          "This is a fault in Ingot. Please report it with the statement that caused it."};
}

std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates) {
  const std::string wanted = lower(name);
  size_t limit = std::max<size_t>(2, wanted.size() / 3) + 1;
  const std::string* nearest = nullptr;
  for (const auto& candidate : candidates) {
    const std::string whole = lower(candidate);
    const std::string last_part = whole.substr(whole.rfind('.') + 1);
    const size_t distance =
        std::min(edit_distance(wanted, whole), edit_distance(wanted, last_part));
    if (distance < limit) {
      limit = distance;
      nearest = &candidate;
    }
  }
  return nearest ? "Did you mean " + *nearest + "?" : "";
}

Error disk_full(const std::string& cause) {
  return invalid("there is no room on the disk: " + cause,
                 "What was committed is safe. Free some space, and run it again.");
}

Error write_failure(const std::string& path, int code) {
  const std::string cause =
      fmt::format("cannot write {}: {}", path, std::generic_category().message(code));
  return code == ENOSPC || code == EDQUOT || code == EFBIG
             ? disk_full(cause)
             : invalid(cause, "Check the path, its permissions and its disk.");
}

}  // namespace ingot
