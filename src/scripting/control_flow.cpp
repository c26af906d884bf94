#include "base/ranges.h"
#include "scripting/interpreter.h"

// The members of Interpreter for blocks, branches, loops and exceptions.

namespace ingot::scripting {
namespace {

const Handler* handler_for(const Block& block, const Failure& failure) {
  const auto found = std::ranges::find_if(block.handlers, [&](const Handler& handler) {
    return find_name(handler.exceptions, failure.exception) ||
           find_name(handler.exceptions, "OTHER");
  });
  return found == block.handlers.end() || !can_be_handled(failure) ? nullptr : &*found;
}

}  // namespace

Interpreter::Flow Interpreter::run(const Statement& statement) try {
  host_.throw_if_cancelled();
  return std::visit(
      [&](const auto& action) {
        if constexpr (std::is_void_v<decltype(run(action))>) {
          run(action);
          return Flow::Next;
        } else {
          return run(action);
        }
      },
      statement.action);
} catch (const Failure& failure) {
  throw failure.offset() == kNoOffset ? failure.reported_as(failure.at(statement.offset)) : failure;
} catch (const Error& error) {
  throw Failure(error.offset() == kNoOffset ? error.at(statement.offset) : error,
                Failure::kStatementError);
}

Interpreter::Flow Interpreter::run(const Statements& statements) {
  for (const auto& statement : statements) {
    if (const Flow flow = run(statement); flow != Flow::Next) return flow;
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::run(const Block& block) {
  const auto scope = scopes_.open();
  run(block.declarations);
  for (const auto& statement : block.body) {
    try {
      if (const Flow flow = run(statement); flow != Flow::Next) return flow;
    } catch (const Failure& failure) {
      const Handler* handler = handler_for(block, failure);
      if (!handler) throw;
      if (const Flow flow = handle(*handler, failure); flow != Flow::Next || !handler->continues)
        return flow;
    }
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::handle(const Handler& handler, const Failure& failure) {
  const auto scope = scopes_.open();
  scopes_.declare("SQLCODE", Variable{"", {Type("BIGINT"), std::to_string(failure.code)}});
  scopes_.declare("SQLERRM", Variable{"", {Type("VARCHAR"), failure.text}});
  scopes_.declare("SQLSTATE", Variable{"", {Type("VARCHAR"), failure.state}});
  handled_.push_back(failure);
  const std::shared_ptr<void> done(nullptr, [this](void* /*nothing*/) { handled_.pop_back(); });
  return run(handler.body);
}

Interpreter::Flow Interpreter::run(const Raise& raise) {
  if (raise.exception.empty() && handled_.empty())
    throw invalid("RAISE without a name belongs in a handler", "Name a declared exception.");
  if (raise.exception.empty()) throw Failure(handled_.back());
  const auto& exception = scopes_.get<Exception>(raise.exception, "exception");
  throw Failure(raise.exception, exception.code, exception.message, kNoOffset);
}

Interpreter::Flow Interpreter::run(const Choice& choice) {
  const std::string operand = choice.operand.empty() ? "" : constant_of(value_of(choice.operand));
  for (const auto& [condition, body] : choice.branches) {
    const bool applies = condition.empty() ||
                         is_true(operand.empty() ? condition
                                                 : Fragment{operand + " = (" + condition.text + ")",
                                                            condition.offset});
    if (!applies) continue;
    const auto scope = scopes_.open();
    return run(body);
  }
  return Flow::Next;
}

Interpreter::Flow Interpreter::repeat(const Loop& loop,
                                      const std::function<bool(int64_t)>& goes_on) {
  for (int64_t round = 0;; ++round) {
    host_.throw_if_cancelled();
    const auto scope = scopes_.open();
    if (!goes_on(round)) return Flow::Next;
    const Flow flow = run(loop.body);
    const bool is_own = jump_label_.empty() || same_name(jump_label_, loop.label);
    if (flow == Flow::Return || (flow != Flow::Next && !is_own)) return flow;
    if (flow == Flow::Break) return Flow::Next;
  }
}

Interpreter::Flow Interpreter::count(const Loop& loop) {
  const auto bound = [&](const Fragment& expression) {
    const duck::Cell value = value_of(expression, "BIGINT").text;
    if (!value) throw invalid("a bound of this loop is NULL", {}, expression.offset);
    return duck::as_integer(value);
  };
  const int64_t first = bound(loop.control);
  const int64_t last = bound(loop.upper_bound);
  return repeat(loop, [&](int64_t round) {
    const int64_t value = loop.kind == Loop::Kind::Count ? first + round : last - round;
    scopes_.declare(loop.variable, Variable{"BIGINT", {Type("BIGINT"), std::to_string(value)}});
    return value >= first && value <= last;
  });
}

// A cursor that is open goes on from its position, and one that is not is closed afterwards.
Interpreter::Flow Interpreter::for_each_row(const Loop& loop) {
  auto* cursor = std::get_if<Cursor>(scopes_.find(loop.control.text));
  Cursor own;
  if (!cursor || !cursor->rows) {
    own.rows = rows_of(loop.control);
    cursor = &own;
  }
  return repeat(loop, [&](int64_t /*round*/) {
    if (!cursor->rows || cursor->next == cursor->rows->rows.size()) return false;
    scopes_.declare(loop.variable, Record{cursor->rows, cursor->next++});
    return true;
  });
}

Interpreter::Flow Interpreter::run(const Loop& loop) {
  switch (loop.kind) {
    case Loop::Kind::Count:
    case Loop::Kind::CountDown: return count(loop);
    case Loop::Kind::Rows: return for_each_row(loop);
    case Loop::Kind::While:
      return repeat(loop, [&](int64_t /*round*/) { return is_true(loop.control); });
    case Loop::Kind::Repeat:
      return repeat(loop, [&](int64_t round) { return round == 0 || !is_true(loop.control); });
    case Loop::Kind::Endless: break;
  }
  return repeat(loop, [](int64_t /*round*/) { return true; });
}

Interpreter::Flow Interpreter::run(const Jump& jump) {
  jump_label_ = jump.label;
  return jump.kind == Jump::Kind::Break ? Flow::Break : Flow::Continue;
}

Interpreter::Flow Interpreter::run(const Return& statement) {
  if (statement.is_table) {
    returned_table_ = rows_of(statement.value);
  } else if (!statement.value.empty()) {
    returned_value_ = value_of(statement.value);
  }
  return Flow::Return;
}

}  // namespace ingot::scripting
