#pragma once

#include <mutex>

#include "engine/activity.h"
#include "worker/worker.h"

namespace ingot::engine::spark {

/// Connections to one Spark application, each with a session of its own, so that requests run side
/// by side. Thread-safe.
class Connections {
 public:
  /// `live` is the address of the caller's own application. If it is empty, a worker process gets
  /// the request `start` when one is first needed.
  Connections(std::string live, worker::Json start)
      : live_(std::move(live)), start_(std::move(start)) {}

  worker::Json call(const worker::Json& request, Activity& activity);

 private:
  /// A worker process that serves an application.
  struct Host {
    ScratchFolder folder;
    worker::Worker process;

    std::string address() const { return folder.file("spark"); }
  };

  std::unique_ptr<worker::Worker> take();

  std::string live_;
  worker::Json start_;
  std::mutex mutex_;
  std::optional<Host> host_;
  std::vector<std::unique_ptr<worker::Worker>> idle_;
};

}  // namespace ingot::engine::spark
