#pragma once

#include <sys/types.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/scratch_folder.h"

/// A Python process that runs python/ingot_worker, which is built into the program.
namespace ingot::worker {

using Json = nlohmann::json;

/// For $INGOT_PYTHON to override. The default is python3.
void set_default_python(const std::string& program);

/// An error on its way from one process to another.
Json as_json(const Error& error);
Error error_in(const Json& json);

/// Ends the process, and all that it has started, when it is destroyed.
class Worker {
 public:
  Worker();
  /// One that another process, or another thread, serves at this Unix socket.
  explicit Worker(const std::string& address);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// `request` names its "task". `keep_waiting` is called now and then, and throws to give up.
  Json call(const Json& request, const std::function<void()>& keep_waiting);
  /// False once it has died, or a call was given up.
  bool is_usable() const { return is_usable_; }

 private:
  std::string receive_line(const std::function<void()>& keep_waiting);
  /// Returns how it ended.
  std::string reap();

  ScratchFolder folder_;
  pid_t process_ = 0;
  int socket_ = -1;
  bool is_usable_ = true;
};

}  // namespace ingot::worker
