#include "sql/statements/parser.h"

// The members of StatementParser for users, roles and tokens.

namespace ingot::sql {

std::optional<StatementParser::Action> StatementParser::access_statement() {
  if (in_.sees("GRANT|REVOKE") || in_.sees("ALTER DEFAULT PRIVILEGES")) return grant_if_known();
  if (in_.sees("SHOW")) return show_access();
  if (in_.accept("USE SECONDARY ROLES|ROLE")) {
    in_.expect("ALL|NONE");
    return UseRole{{}, in_.previous().is("ALL")};
  }
  if (in_.accept("RESET ROLE") || in_.accept("SET ROLE NONE")) return UseRole{};
  // SET role TO 1 sets a variable.
  if (in_.dialect() == Dialect::Postgres && in_.accept("SET ROLE TO|="))
    return UseRole{principal_name()};
  const bool names_role =
      in_.peek(2).kind == TokenKind::String || (in_.peek(2).is_name() && !in_.peek(2).is("TO"));
  if (names_role && in_.accept("USE|SET ROLE")) return UseRole{principal_name()};
  return std::nullopt;
}

Name StatementParser::principal_name() {
  const Offset offset = in_.offset();
  return {{in_.peek().kind == TokenKind::String ? in_.string() : in_.identifier()}, offset};
}

// Snowflake's KEY = value, and Postgres's words.
Options StatementParser::principal_options() {
  Options result;
  in_.accept("WITH");
  while (!in_.at_end() && !in_.sees(";")) {
    if (in_.accept(",|ENCRYPTED") || governance_option()) continue;
    const Offset offset = in_.offset();
    std::string key = upper(in_.identifier());
    if (is_one_of(key, "IN VALID CONNECTION")) key += "_" + upper(in_.identifier());
    const bool has_value =
        in_.accept("=") ||
        is_one_of(key, "PASSWORD IN_ROLE IN_GROUP VALID_UNTIL CONNECTION_LIMIT COMMENT");
    Option& option = result.emplace_back(Option{key, Fragment{"TRUE"}, offset});
    if (!has_value) continue;
    if (in_.accept("NULL")) {
      option.value.reset();
    } else if (in_.sees("(")) {
      option.value = Fragment{in_.accept("( )") ? "" : join(value_list(), ",")};
    } else if (in_.peek(1).is(".") || key.starts_with("IN_")) {
      Strings names;
      do {
        names.push_back(in_.name().text());
      } while (key.starts_with("IN_") && in_.accept(","));
      option.value = Fragment{join(names, ",")};
    } else {
      const std::string sign = in_.accept("-") ? "-" : "";
      option.value = Fragment{sign + in_.value()};
    }
  }
  return result;
}

// In Postgres a role that can log in is a user.
void StatementParser::principal_body(Create& create) {
  create.options = principal_options();
  for (const Option& option : create.options) {
    if (is_one_of(option.key, "LOGIN PASSWORD")) create.kind = ObjectKind::User;
  }
}

StatementParser::Action StatementParser::alter_principal(Alter alter) {
  if (alter.kind == ObjectKind::User && in_.sees("ADD|REMOVE PAT|PROGRAMMATIC")) {
    ChangeToken token{alter.name,
                      in_.next().is("ADD") ? ChangeToken::Verb::Add : ChangeToken::Verb::Remove};
    if (!in_.accept("PAT")) in_.expect("PROGRAMMATIC ACCESS TOKEN");
    token.name = in_.identifier();
    token.options = principal_options();
    return token;
  }
  if (in_.accept("RENAME TO")) {
    alter.actions.emplace_back(alter::Rename{principal_name()});
  } else if (in_.accept("UNSET")) {
    alter.actions.emplace_back(alter::SetOptions{unset_options()});
  } else if (in_.sees("RESET|ABORT|ADD|REMOVE|MODIFY|ROTATE") || in_.peek(2).is("TO POLICY")) {
    diagnostic(Diagnostic::Level::Warning,
               "this change of a user or role is not supported, and has no effect");
    rest();
    return NoEffect{};
  } else {
    in_.accept("SET");
    alter.actions.emplace_back(alter::SetOptions{principal_options()});
  }
  return alter;
}

}  // namespace ingot::sql
