#include "base/ranges.h"
#include "sql/statements/parser.h"

// CREATE TASK, ALTER TASK and EXECUTE TASK.

namespace ingot::sql {

void StatementParser::task_body(Create& create) {
  if (in_.sees("CLONE"))
    throw unsupported("a task cannot be cloned", "GET_DDL gives its statement.", in_.offset());
  while (true) {
    if (in_.accept("AFTER")) {
      append(create.predecessors, in_.names());
    } else if (in_.accept("WHEN")) {
      create.condition = in_.required("a condition", {"AS"});
    } else if (!option(create.options) && !in_.accept(",")) {
      break;
    }
  }
  in_.expect("AS");
  create.body = task_statement();
}

Fragment StatementParser::task_statement() {
  if (in_.at_end() || in_.sees(";")) throw in_.expected("a statement");
  Fragment body = in_.peek().kind == TokenKind::String ? in_.string_fragment() : whole_rest();
  append(diagnostics_, parse_statement(body, in_.dialect()).diagnostics);
  return body;
}

bool StatementParser::task_action(Alter& alter) {
  using Verb = alter::ChangePredecessors::Verb;
  const Verb verb = in_.sees("ADD") ? Verb::Add : Verb::Remove;
  if (in_.accept("ADD|REMOVE AFTER")) {
    alter.actions.emplace_back(alter::ChangePredecessors{verb, in_.names()});
  } else if (in_.accept("MODIFY AS")) {
    alter.actions.emplace_back(alter::SetBody{task_statement()});
  } else if (in_.accept("MODIFY WHEN")) {
    alter.actions.emplace_back(alter::SetCondition{in_.required("a condition", {";"})});
  } else if (in_.accept("REMOVE WHEN")) {
    alter.actions.emplace_back(alter::SetCondition{});
  } else {
    return false;
  }
  return true;
}

ExecuteTask StatementParser::execute_task() {
  ExecuteTask result{in_.name(), in_.accept("RETRY LAST")};
  if (in_.sees("USING CONFIG"))
    throw unsupported("USING CONFIG is not supported", "Use ALTER TASK ... SET CONFIG first.",
                      in_.offset());
  return result;
}

}  // namespace ingot::sql
