#pragma once

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "server/clients.h"

/// While a server holds a warehouse, the other commands reach it through a socket beside the file.
namespace ingot::cli {

std::string socket_beside(const std::string& warehouse);

/// The command's side.
class Forwarder final : public Interpreter {
 public:
  /// Null if no server holds the warehouse.
  static std::unique_ptr<Forwarder> to_server(const Settings& settings);
  explicit Forwarder(std::unique_ptr<server::Socket> socket) : socket_(std::move(socket)) {}

  Mood feed(const std::string& text, const std::string& source, Piece piece) override;
  void discard() override;
  Strings names() override;
  bool finish() override;

  /// These return the exit code.
  int status(Strictness strictness);
  int run(std::vector<project::Source> sources, const project::Consents& consents, Effect effect);

 private:
  /// Prints what comes back, up to the answer.
  nlohmann::json ask(const nlohmann::json& request);

  std::unique_ptr<server::Socket> socket_;
};

/// The server's side.
void serve_commands(server::Socket& socket, session::Instance& instance);

}  // namespace ingot::cli
