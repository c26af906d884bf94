#pragma once

#include <openssl/types.h>

#include <memory>

#include "base/clock.h"
#include "base/error.h"

/// `ingot serve`: the scheduler, the Postgres protocol and HTTP.
namespace ingot::server {

/// The peer has gone, stalled or broken the protocol. Nothing more can be sent to it.
class Disconnected : public std::exception {};

/// One connection, in the clear or under TLS. A read or a write that takes longer than its limit
/// throws Disconnected.
class Socket {
 public:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  void start_tls(SSL_CTX* context, Duration limit);
  bool has_tls() const { return tls_ != nullptr; }
  /// Whether there is something to read, or the peer has closed, within `timeout`.
  bool is_readable(Duration timeout) const;
  bool has_hung_up() const;
  /// The peer's numeric address; empty if it has none.
  std::string peer() const;
  std::string read(size_t size, Duration limit);
  void write(std::string_view bytes, Duration limit);
  /// Makes reads and writes fail. Any thread may call this.
  void shut() const;

 private:
  void await(int result, bool writes, const Stopwatch& watch, Duration limit) const;

  int descriptor_;
  SSL* tls_ = nullptr;
};

/// A listening socket.
class Listener {
 public:
  /// Port 0 takes any that is free.
  Listener(const std::string& host, int port);
  /// Listens on a Unix socket that only its owner may use.
  explicit Listener(const std::string& path);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  int port() const;
  /// Null if no client connects within `timeout`.
  std::unique_ptr<Socket> accept(Duration timeout) const;

 private:
  int descriptor_ = -1;
  std::string path_;
};

/// Connects to a Unix socket. Null if nothing listens there.
std::unique_ptr<Socket> connect_locally(const std::string& path);

/// Whether every address of the host is on this machine's loopback.
bool is_loopback(const std::string& host);

}  // namespace ingot::server
