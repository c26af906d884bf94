#include "server/postgres/wire.h"

#include <utility>

namespace ingot::server::postgres {

int64_t Reader::integer(size_t size) {
  const std::string taken = bytes(size);
  uint64_t value = !taken.empty() && (taken[0] & 0x80) != 0 ? ~uint64_t{0} : 0;
  for (const unsigned char byte : taken) value = value << 8 | byte;
  return static_cast<int64_t>(value);
}

std::string Reader::bytes(size_t size) {
  if (size > body_.size() - at_) throw invalid("a message from the client is cut short");
  return body_.substr(std::exchange(at_, at_ + size), size);
}

std::string Reader::text() {
  std::string taken = bytes(body_.find('\0', at_) - at_);
  ++at_;
  return taken;
}

duck::Cell Reader::sized() {
  const int64_t length = integer(4);
  return length < 0 ? duck::Cell() : bytes(static_cast<size_t>(length));
}

std::string sized(const duck::Cell& bytes) {
  return bytes ? encoded(std::ssize(*bytes), 4) + *bytes : encoded(-1, 4);
}

std::string encoded(int64_t value, size_t bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(static_cast<uint64_t>(value) >> (8 * bytes));
  return text;
}

Message Wire::receive(Duration limit, size_t most) {
  if (peeked_) {
    Message message = std::move(*peeked_);
    peeked_.reset();
    return message;
  }
  Reader head(socket_.read(5, limit));
  const char type = head.bytes(1)[0];
  const int64_t length = head.integer(4) - 4;
  if (length < 0 || static_cast<size_t>(length) > most)
    hang_up("54000", "a message may have at most " + counted(static_cast<int64_t>(most), "byte"));
  return {type, Reader(socket_.read(static_cast<size_t>(length), limit))};
}

const Message& Wire::peek() { return peeked_.emplace(receive()); }

void Wire::send(char type, const std::string& body) {
  constexpr size_t kBuffer = 65536;
  unsent_.append(1, type).append(encoded(std::ssize(body) + 4, 4)).append(body);
  if (unsent_.size() > kBuffer) flush();
}

void Wire::flush() { socket_.write(std::exchange(unsent_, {}), limit::kTransfer); }

void Wire::send_report(const char* severity, std::string_view code, const std::string& message,
                       const std::string& hint, size_t position, const std::string& routine) {
  std::string body = "S" + terminated(severity) + "V" + terminated(severity) + "C" +
                     terminated(std::string(code)) + "M" + terminated(message);
  if (!hint.empty()) body += "H" + terminated(hint);
  if (position > 0) body += "P" + terminated(std::to_string(position));
  if (!routine.empty()) body += "R" + terminated(routine);
  send(is_one_of(severity, "ERROR FATAL") ? 'E' : 'N', body + '\0');
}

void Wire::hang_up(std::string_view code, const std::string& message) {
  send_report("FATAL", code, message);
  flush();
  throw Disconnected();
}

std::string_view sqlstate_of(const Error& error) {
  switch (error.condition()) {
    case Condition::UndefinedSchema: return "3F000";
    case Condition::UndefinedTable: return "42P01";
    case Condition::UndefinedColumn: return "42703";
    case Condition::UndefinedFunction: return "42883";
    case Condition::DuplicateSchema: return "42P06";
    case Condition::DuplicateObject: return "42P07";
    case Condition::NotNullViolation: return "23502";
    case Condition::DivisionByZero: return "22012";
    case Condition::InvalidText: return "22P02";
    case Condition::OutOfRange: return "22003";
    case Condition::FailedTransaction: return "25P02";
    case Condition::ActiveTransaction: return "25001";
    case Condition::ReadOnlyTransaction: return "25006";
    case Condition::NoActiveTransaction: return "25P01";
    case Condition::UndefinedSavepoint: return "3B001";
    case Condition::UndefinedPortal: return "34000";
    case Condition::UndefinedStatement: return "26000";
    case Condition::UndefinedSetting: return "42704";
    case Condition::DuplicateCursor: return "42P03";
    case Condition::ForwardOnlyCursor: return "55000";
    default: break;
  }
  return error.sqlstate();
}

}  // namespace ingot::server::postgres
