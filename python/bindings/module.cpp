#include <pybind11/stl.h>
#include <future>

#include "bindings/bindings.h"
#include "engine/backends.h"
#include "sql/rewrites/constants.h"
#include "worker/worker.h"

namespace ingot::python {

void run_interruptibly(engine::Activity& activity, const std::function<void()>& work) {
  activity.reset();
  std::future<void> done = std::async(std::launch::async, work);
  const auto is_done = [&] {
    const py::gil_scoped_release release;
    return done.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  while (!is_done()) {
    if (PyErr_CheckSignals() == 0) continue;
    const py::error_already_set interruption;
    do {
      activity.cancel();
    } while (!is_done());
    throw py::error_already_set(interruption);
  }
  done.get();
}

namespace {

void raise_as_python_error(
    std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param):
                                  // pybind11's signature
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const auto text = [](const std::string& bytes) {
      return py::bytes(bytes).attr("decode")("utf-8", "replace");
    };
    const std::string state =
        error.kind() == ErrorKind::Gate ? "gate" : std::string(error.sqlstate());
    const py::object raised =
        py::module_::import("ingot.errors")
            .attr("error_for")(state, text(error.message()), text(error.hint()));
    py::set_error(py::type::of(raised), raised);
  }
}

}  // namespace
}  // namespace ingot::python

PYBIND11_MODULE(_core, module) {
  module.attr("version") = INGOT_VERSION;
  pybind11::register_local_exception_translator(ingot::python::raise_as_python_error);
  module.def("set_default_python", &ingot::worker::set_default_python);
  module.def("set_default_program", &ingot::engine::set_default_program);
  pybind11::class_<ingot::python::LiveSpark>(module, "LiveSpark")
      .def(pybind11::init<std::string, std::map<std::string, std::string>>());
  module.def("string_literal", &ingot::sql::string_literal);
  ingot::python::bind_sessions(module);
  ingot::python::bind_contracts(module);
}
