#include <fmt/format.h>

#include "base/limits.h"
#include "base/ranges.h"
#include "scripting/syntax.h"
#include "sql/blocks.h"
#include "sql/types/type_names.h"

namespace ingot::scripting {
namespace {

using Action = decltype(Statement::action);

/// The words that end a list of statements.
constexpr std::string_view kListEnds = "END|ELSE|ELSEIF|WHEN|EXCEPTION|UNTIL";

class ScriptParser {
 public:
  ScriptParser(const Fragment& text, sql::Dialect dialect) : in_(text, dialect) {}

  Statement whole() {
    Statement result = statement();
    in_.accept(";");
    in_.expect_end();
    return result;
  }

 private:
  Statement statement() {
    const Offset offset = in_.offset();
    if (++depth_ > limits::kNesting)
      throw syntax_error(limits::exceeded("this block", limits::kNesting, "level"), offset);
    Statement result{action(), offset};
    --depth_;
    return result;
  }

  Statements statements() {
    Statements list;
    while (!in_.at_end() && (!in_.sees(kListEnds) || in_.peek(1).is(":="))) {
      if (in_.accept(";")) continue;
      list.push_back(statement());
      in_.expect(";");
    }
    return list;
  }

  Action action() {
    if (in_.peek(1).is(":=")) return assignment();
    const bool begins_block = !sql::begins_transaction(in_.peek(1)) || in_.peek(2).is(":=");
    if (in_.sees("DECLARE") || (in_.sees("BEGIN") && begins_block)) return block();
    if (in_.accept("LET")) return declaration();
    if (in_.accept("IF")) return if_statement();
    if (in_.accept("CASE")) return case_statement();
    if (in_.sees("FOR|WHILE|REPEAT|LOOP")) return loop();
    if (in_.sees("BREAK|EXIT|CONTINUE|ITERATE")) return jump();
    if (in_.accept("RETURN")) return return_statement();
    if (in_.accept("RAISE")) return Raise{optional_name()};
    if (in_.sees("OPEN|FETCH|CLOSE")) return cursor_command();
    if (in_.accept("CALL") || lower(in_.peek().text).starts_with("system$")) return call();
    if (in_.accept("EXECUTE IMMEDIATE")) return execute_immediate();
    if (in_.accept("NULL")) return Nothing{};
    // A child job runs at once, so there is never one to wait for.
    if (in_.accept("ASYNC")) return parse(in_.parenthesized(), in_.dialect()).action;
    if (!in_.accept("AWAIT")) return sql_statement();
    in_.identifier();
    return Nothing{};
  }

  std::string optional_name() { return in_.peek().is_name() ? in_.identifier() : ""; }

  Fragment expression() { return in_.required("a value", {";"}); }

  Fragment assigned_value() {
    in_.accept("ASYNC");
    return expression();
  }

  Assignment assignment() {
    const std::string name = in_.identifier();
    in_.expect(":=");
    return {name, assigned_value()};
  }

  Strings variables() {
    Strings names;
    do {
      in_.accept(":");
      names.push_back(in_.identifier());
    } while (in_.accept(","));
    return names;
  }

  std::vector<Fragment> binds() {
    std::vector<Fragment> values;
    if (!in_.accept("USING (")) return values;
    do {
      values.push_back(in_.required("a value", {","}));
    } while (in_.accept(","));
    in_.expect(")");
    return values;
  }

  Block block() {
    Block result;
    while (in_.accept("DECLARE")) {
      while (!in_.sees("BEGIN|DECLARE")) {
        if (in_.at_end()) throw in_.expected("BEGIN");
        const Offset offset = in_.offset();
        result.declarations.push_back({declaration(), offset});
        in_.expect(";");
      }
    }
    in_.expect("BEGIN");
    result.body = statements();
    if (in_.accept("EXCEPTION")) {
      do {
        result.handlers.push_back(handler());
      } while (in_.sees("WHEN"));
    }
    in_.expect("END");
    return result;
  }

  Handler handler() {
    Handler result;
    in_.expect("WHEN");
    do {
      result.exceptions.push_back(in_.identifier());
    } while (in_.accept("OR"));
    result.continues = !in_.accept("EXIT") && in_.accept("CONTINUE");
    in_.expect("THEN");
    result.body = statements();
    return result;
  }

  Declaration declaration() {
    using Kind = Declaration::Kind;
    Declaration result{.name = in_.identifier()};
    if (in_.accept("EXCEPTION")) return exception(std::move(result));
    if (in_.accept("CURSOR")) {
      in_.expect("FOR");
      return {Kind::Cursor, result.name, "", in_.required("a query", {";"})};
    }
    if (in_.accept("RESULTSET")) {
      result.kind = Kind::ResultSet;
    } else if (!in_.sees(":=|DEFAULT")) {
      const size_t start = in_.position();
      sql::read_type(in_);
      result.type = in_.since(start).text;
    }
    if (in_.accept(":=|DEFAULT")) result.value = assigned_value();
    return result;
  }

  Declaration exception(Declaration result) {
    result.kind = Declaration::Kind::Exception;
    if (!in_.accept("(")) return result;
    const Offset offset = in_.offset();
    result.code = in_.accept("-") ? -in_.integer() : in_.integer();
    if (result.code < -20999 || result.code > -20000)
      throw invalid("an exception's number is from -20999 to -20000", {}, offset);
    in_.expect(",");
    result.value = {in_.string()};
    in_.expect(")");
    return result;
  }

  Branch branch() {
    const Fragment condition = in_.required("a condition", {"THEN", ";"});
    in_.expect("THEN");
    return {condition, statements()};
  }

  Choice if_statement() {
    Choice result;
    do {
      result.branches.push_back(branch());
    } while (in_.accept("ELSEIF"));
    if (in_.accept("ELSE")) result.branches.push_back({{}, statements()});
    in_.expect("END IF");
    return result;
  }

  Choice case_statement() {
    Choice result{in_.until({"WHEN", ";"})};
    in_.expect("WHEN");
    do {
      result.branches.push_back(branch());
    } while (in_.accept("WHEN"));
    if (in_.accept("ELSE")) result.branches.push_back({{}, statements()});
    in_.expect("END");
    in_.accept("CASE");
    return result;
  }

  void for_header(Loop& loop) {
    loop.variable = in_.identifier();
    in_.expect("IN");
    const bool is_reversed = !in_.peek(1).is("DO LOOP") && in_.accept("REVERSE");
    loop.control = in_.required("a number or a cursor", {"TO|DO|LOOP", ";"});
    loop.kind = !in_.accept("TO") ? Loop::Kind::Rows
                : is_reversed     ? Loop::Kind::CountDown
                                  : Loop::Kind::Count;
    if (loop.kind != Loop::Kind::Rows)
      loop.upper_bound = in_.required("a number", {"DO|LOOP", ";"});
  }

  Loop loop() {
    Loop result;
    const std::string keyword = upper(in_.next().text);
    if (keyword == "FOR") for_header(result);
    if (keyword == "WHILE")
      result = {Loop::Kind::While, "", in_.required("a condition", {"DO|LOOP", ";"})};
    if (keyword == "FOR" || keyword == "WHILE") in_.expect("DO|LOOP");
    loops_.emplace_back();
    result.body = statements();
    if (keyword == "REPEAT") {
      in_.expect("UNTIL");
      result.kind = Loop::Kind::Repeat;
      result.control = in_.required("a condition", {"END", ";"});
    }
    in_.expect("END");
    if (!in_.accept("LOOP")) in_.expect(keyword);
    result.label = optional_name();
    leave_loop(result.label);
    return result;
  }

  // A label stands at the end of its loop, so only then can the jumps to it be checked.
  void leave_loop(const std::string& label) {
    const auto unmatched = filtered(
        loops_.back(), [&](const sql::Name& wanted) { return !same_name(wanted.text(), label); });
    loops_.pop_back();
    if (!loops_.empty()) return append(loops_.back(), unmatched);
    if (!unmatched.empty())
      throw invalid("no loop around this has the label " + unmatched[0].text(),
                    "A label follows END LOOP.", unmatched[0].offset);
  }

  Jump jump() {
    const Offset offset = in_.offset();
    const sql::Token& word = in_.next();
    if (loops_.empty()) throw syntax_error(upper(word.text) + " is outside any loop", offset);
    const Jump result{word.is("BREAK EXIT") ? Jump::Kind::Break : Jump::Kind::Continue,
                      optional_name()};
    if (!result.label.empty()) loops_.back().push_back({{result.label}, offset});
    return result;
  }

  Return return_statement() {
    if (!in_.sees("TABLE (")) return {in_.until({";"})};
    in_.next();
    sql::Cursor inside(in_.parenthesized(), in_.dialect());
    return {inside.accept("RESULTSET_FROM_CURSOR") ? inside.parenthesized()
                                                   : inside.required("a result set"),
            true};
  }

  CursorCommand cursor_command() {
    using Verb = CursorCommand::Verb;
    const sql::Token& word = in_.next();
    CursorCommand result{word.is("OPEN")    ? Verb::Open
                         : word.is("FETCH") ? Verb::Fetch
                                            : Verb::Close,
                         in_.identifier()};
    if (result.verb == Verb::Open) result.binds = binds();
    if (result.verb != Verb::Fetch) return result;
    in_.expect("INTO");
    result.into = variables();
    return result;
  }

  Call call() {
    Call result;
    if (in_.sees("IDENTIFIER ("))
      throw unsupported("CALL takes the procedure's own name",
                        "Build the statement as text, for EXECUTE IMMEDIATE.", in_.offset());
    result.procedure = in_.name();
    in_.expect("(");
    while (!in_.accept(")")) {
      if (!result.arguments.empty()) in_.expect(",");
      Assignment& argument = result.arguments.emplace_back();
      if (in_.peek(1).is("=>")) argument.name = in_.identifier();
      in_.accept("=>");
      argument.value = in_.required("a value", {","});
    }
    if (in_.accept("INTO")) result.into = variables();
    return result;
  }

  ExecuteImmediate execute_immediate() {
    if (in_.sees("FROM"))
      throw unsupported("EXECUTE IMMEDIATE FROM is not supported", "Run the file with ingot sql.",
                        in_.offset());
    const bool is_constant = in_.peek().kind == sql::TokenKind::String &&
                             (in_.peek(1).is("; USING") || in_.peek(1).kind == sql::TokenKind::End);
    const Fragment text =
        is_constant ? in_.string_fragment() : in_.required("a statement", {"USING", ";"});
    return {text, is_constant, binds()};
  }

  SqlStatement sql_statement() {
    const size_t start = in_.position();
    for (sql::Blocks blocks; !in_.at_end() && !blocks.ends_with(in_.peek());) in_.next();
    SqlStatement result{in_.since(start)};
    if (result.text.empty()) throw in_.expected("a statement");
    take_into(result);
    return result;
  }

  // The INTO of a SELECT is replaced by blanks, so that the rest keeps its offsets.
  void take_into(SqlStatement& statement) const {
    ScriptParser inner(statement.text, in_.dialect());
    sql::Cursor& in = inner.in_;
    if (!in.sees("SELECT|WITH")) return;
    in.until({"INTO", "INSERT|MERGE INTO"});
    const size_t begin = in.peek().begin;
    if (!in.accept("INTO")) return;
    statement.into = inner.variables();
    statement.text.text.replace(begin, in.previous().end - begin, in.previous().end - begin, ' ');
  }

  sql::Cursor in_;
  size_t depth_ = 0;
  /// For each enclosing loop, the labels that the jumps inside it name.
  std::vector<std::vector<sql::Name>> loops_;
};

}  // namespace

Statement parse(const Fragment& text, sql::Dialect dialect) {
  return ScriptParser(text, dialect).whole();
}

}  // namespace ingot::scripting
