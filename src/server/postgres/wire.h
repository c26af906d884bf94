#pragma once

#include "server/settings.h"
#include "server/socket.h"

/// Version 3 of the Postgres protocol.
namespace ingot::server::postgres {

/// Reads a message's fields in order. Throws if the message is cut short.
class Reader {
 public:
  explicit Reader(std::string body) : body_(std::move(body)) {}

  /// Signed, with the most significant byte first.
  int64_t integer(size_t size);
  size_t count() { return static_cast<uint16_t>(integer(2)); }
  std::string bytes(size_t size);
  std::string text();
  /// Bytes after their length; unset for the length -1.
  duck::Cell sized();
  bool at_end() const { return at_ >= body_.size(); }
  std::string rest() { return bytes(body_.size() - at_); }

 private:
  std::string body_;
  size_t at_ = 0;
};

/// An integer in `bytes` bytes, with the most significant first.
std::string encoded(int64_t value, size_t bytes);
/// The bytes after their length, which is -1 for NULL.
std::string sized(const duck::Cell& bytes);
inline std::string terminated(const std::string& text) {
  return text.substr(0, text.find('\0')) + '\0';
}

struct Message {
  char type;
  Reader body;
};

/// Frames messages on a socket. Output is buffered until `flush`, or until there is much of it.
class Wire {
 public:
  explicit Wire(Socket& socket) : socket_(socket) {}

  Socket& socket() { return socket_; }
  /// A message of more than `most` bytes ends the connection.
  Message receive(Duration limit = limit::kTransfer, size_t most = limit::kMessageBytes);
  /// The next message, which `receive` will still give.
  const Message& peek();
  bool has_peeked() const { return peeked_.has_value(); }
  void send(char type, const std::string& body = "");
  void flush();

  /// Sends an error or a notice. `position` counts characters from 1; zero for none.
  void send_report(const char* severity, std::string_view code, const std::string& message,
                   const std::string& hint = "", size_t position = 0,
                   const std::string& routine = "");
  /// Sends a fatal error, and throws Disconnected.
  [[noreturn]] void hang_up(std::string_view code, const std::string& message);

 private:
  Socket& socket_;
  std::string unsent_;
  std::optional<Message> peeked_;
};

/// Postgres's SQLSTATE for the error's condition, or else the error's own.
std::string_view sqlstate_of(const Error& error);

}  // namespace ingot::server::postgres
