#include "worker/worker.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/ranges.h"
#include "base/text.h"

extern "C" __attribute__((visibility("hidden"))) const char ingot_worker_start[],
    ingot_worker_end[];
asm(".pushsection .rodata\ningot_worker_start: .incbin \"" INGOT_WORKER
    "\"\ningot_worker_end:\n.popsection");

namespace ingot::worker {
namespace {

constexpr int kPollMilliseconds = 50;

std::string& default_python() {
  static std::string program = "python3";
  return program;
}

// The child's standard input is the socket. Its standard output is redirected to standard error, so
// that what it prints cannot mix with Ingot's results.
pid_t spawn(Strings arguments, int socket) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<char*> pointers;
  for (auto& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  pid_t process = 0;
  const int problem =
      posix_spawnp(&process, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (problem != 0)
    throw invalid(fmt::format("cannot start {}: {}", arguments[0], std::strerror(problem)),
                  "Install Python 3.10 or later, or name one in INGOT_PYTHON.");
  return process;
}

}  // namespace

void set_default_python(const std::string& program) { default_python() = program; }

Json as_json(const Error& error) { return {error.kind(), error.message(), error.hint()}; }

Error error_in(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

Worker::Worker(const std::string& address)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un place{.sun_family = AF_UNIX};
  address.copy(place.sun_path, sizeof(place.sun_path) - 1);
  if (connect(socket_, reinterpret_cast<const sockaddr*>(&place), sizeof(place)) == 0) return;
  const std::string cause = std::strerror(errno);
  close(socket_);
  throw invalid("cannot reach the Python session: " + cause);
}

Worker::Worker() {
  const std::string code = folder_.file("worker.zip");
  if (!(std::ofstream(code, std::ios::binary)
        << std::string_view(ingot_worker_start, ingot_worker_end) << std::flush))
    throw write_failure(code, errno);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw invalid(std::string("cannot start Python: ") + std::strerror(errno));
  const char* chosen = std::getenv("INGOT_PYTHON");
  try {
    process_ = spawn({chosen ? chosen : default_python(), code}, ends[1]);
  } catch (const Error&) {
    for (const int end : ends) close(end);
    throw;
  }
  close(ends[1]);
  socket_ = ends[0];
}

Worker::~Worker() {
  close(socket_);
  reap();
}

// The process gets two seconds to exit by itself. WNOWAIT keeps its id from being reused until its
// group has been killed.
std::string Worker::reap() {
  if (process_ == 0) return "its socket closed";
  siginfo_t ending{};
  for (int wait = 0;
       is_usable_ && wait < 400 &&
       waitid(P_PID, process_, &ending, WEXITED | WNOHANG | WNOWAIT) == 0 && ending.si_pid == 0;
       ++wait)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  kill(-process_, SIGKILL);
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return WIFSIGNALED(status) ? std::string("the signal ") + strsignal(WTERMSIG(status))
                             : "the exit code " + std::to_string(WEXITSTATUS(status));
}

std::string Worker::receive_line(const std::function<void()>& keep_waiting) {
  std::string line;
  std::array<char, 65536> part{};
  while (!line.ends_with('\n')) {
    keep_waiting();
    pollfd watched{socket_, POLLIN, 0};
    if (poll(&watched, 1, kPollMilliseconds) <= 0) continue;
    const ssize_t size = read(socket_, part.data(), part.size());
    if (size <= 0) {
      is_usable_ = true;
      const std::string how = reap();
      is_usable_ = false;
      throw invalid("Python died, with " + how, "What it printed last is on standard error.");
    }
    line.append(part.data(), static_cast<size_t>(size));
  }
  return line;
}

Json Worker::call(const Json& request, const std::function<void()>& keep_waiting) {
  const std::string text = request.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  is_usable_ = false;
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t sent = send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    rest.remove_prefix(static_cast<size_t>(std::max<ssize_t>(sent, 0)));
  }
  Json answer = Json::parse(receive_line(keep_waiting));
  is_usable_ = true;
  if (answer.contains("error"))
    throw Error(answer.value("is_data", false) ? ErrorKind::Data : ErrorKind::Invalid,
                answer["error"], answer.value("hint", ""));
  return answer;
}

}  // namespace ingot::worker
