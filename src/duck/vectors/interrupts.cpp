#include "duck/vectors/interrupts.h"

#include "duck/vectors/internals.h"

namespace ingot::duck {
namespace {

thread_local duckdb::ClientContext* calling_context = nullptr;

}  // namespace

void make_interruptible(duckdb_scalar_function function) {
  auto& scalar = *reinterpret_cast<duckdb::ScalarFunction*>(function);
  scalar.SetFunctionCallback([own = scalar.GetFunctionCallback()](duckdb::DataChunk& input,
                                                                  duckdb::ExpressionState& state,
                                                                  duckdb::Vector& result) {
    calling_context = &state.GetContext();
    try {
      own(input, state, result);
    } catch (const std::exception&) {
      if (calling_context->IsInterrupted()) throw duckdb::InterruptException();
      throw;
    }
  });
}

void throw_if_interrupted() {
  if (calling_context->IsInterrupted()) throw Error(ErrorKind::Cancelled, "cancelled");
}

}  // namespace ingot::duck
