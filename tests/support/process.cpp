#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace ingot::testing {
namespace {

std::vector<char*> pointers_to(const Strings& texts) {
  std::vector<char*> pointers;
  for (const auto& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

int exit_code_of(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

Finished run_program(const Strings& arguments, const std::string& input,
                     const std::string& directory) {
  const TempFolder folder;
  const std::array files{folder.write("in", input), folder.write("out", ""),
                         folder.write("err", "")};
  const std::vector<char*> argv = pointers_to(arguments);
  const pid_t child = fork();
  if (child == 0) {
    for (int stream = 0; stream < 3; ++stream) dup2(open(files[stream].c_str(), O_RDWR), stream);
    if (directory.empty() || chdir(directory.c_str()) == 0) execvp(argv[0], argv.data());
    _exit(127);
  }
  return {exit_code_of(child), read_file(files[1]), read_file(files[2])};
}

Conversation::Conversation(const Strings& arguments, Medium medium, const std::string& home) {
  const std::vector<char*> argv = pointers_to(arguments);
  Strings variables{"HOME=" + home, "TERM=xterm"};
  for (const char* name : {"LSAN_OPTIONS", "TSAN_OPTIONS"}) {
    if (const char* options = std::getenv(name))
      variables.push_back(fmt::format("{}={}", name, options));
  }
  const std::vector<char*> environment = pointers_to(variables);
  std::array<int, 2> ends{};
  if (medium == Medium::Terminal) {
    winsize size{50, 200};
    child_ = forkpty(&channel_, nullptr, nullptr, &size);
  } else if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    child_ = fork();
    for (int stream = 0; child_ == 0 && stream < 3; ++stream) dup2(ends[1], stream);
    close(ends[1]);
    channel_ = ends[0];
  } else {
    throw internal_error("cannot make a socket pair");
  }
  if (child_ != 0) return;
  execve(argv[0], argv.data(), environment.data());
  _exit(127);
}

Conversation::~Conversation() {
  if (child_ > 0) {
    signal(SIGKILL);
    wait();
  }
  close(channel_);
}

void Conversation::send(const std::string& text) const {
  if (write(channel_, text.data(), text.size()) != std::ssize(text))
    throw internal_error("cannot write to the program");
}

std::string Conversation::await(const std::string& text) {
  while (unread_.find(text) == std::string::npos) {
    pollfd ready{channel_, POLLIN};
    std::array<char, 4096> buffer{};
    const ssize_t length =
        poll(&ready, 1, 30'000) > 0 ? read(channel_, buffer.data(), buffer.size()) : 0;
    if (length <= 0) throw invalid("waited for '" + text + "', and got: " + unread_);
    unread_.append(buffer.data(), length);
  }
  const size_t end = unread_.find(text) + text.size();
  return std::exchange(unread_, unread_.substr(end)).substr(0, end);
}

void Conversation::signal(int number) const { kill(child_, number); }
int Conversation::wait() { return exit_code_of(std::exchange(child_, 0)); }

}  // namespace ingot::testing
