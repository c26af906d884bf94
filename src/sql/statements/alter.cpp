#include "sql/statements/parser.h"

namespace ingot::sql {

StatementParser::Action StatementParser::alter() {
  if (in_.accept("SESSION")) return session_settings();
  Alter result{required_object_kind()};
  result.if_exists = in_.accept("IF EXISTS");
  if (in_.peek(1).is_name() && !in_.peek(1).is("ADD DROP ALTER RENAME SET")) in_.accept("ONLY");
  // ALTER USER may leave out the current user's name.
  if (result.kind != ObjectKind::User || !in_.sees("SET|UNSET|ADD|REMOVE"))
    result.name = object_name(result.kind);
  if (auto attached = attach(result)) return *attached;
  if (is_principal(result.kind)) return alter_principal(result);
  if (policy_action(result)) return result;
  if (result.kind == ObjectKind::Task && task_action(result)) return result;
  if (result.kind == ObjectKind::Table &&
      (in_.sees("DROP PARTITION (") || in_.sees("DROP IF EXISTS PARTITION ("))) {
    in_.expect("DROP");
    in_.accept("IF EXISTS");
    return Write{
        .target = {result.name}, .action = removed_partitions(), .if_exists = result.if_exists};
  }
  if (in_.sees("ADD PARTITION (") || in_.sees("ADD IF NOT EXISTS PARTITION (")) {
    diagnostic(Diagnostic::Level::Notice,
               "ADD PARTITION has no effect: a partition exists once it has rows");
    rest();
    return result;
  }
  if (in_.accept("OWNER TO")) return new_owner(result.kind, result.name);
  if (result.kind == ObjectKind::Sequence && sequence_owner()) return NoEffect{};
  if (result.kind == ObjectKind::DynamicTable && in_.sees(",|REFRESH") &&
      !in_.sees("REFRESH INTERVAL")) {
    Refresh refresh{.tables = {result.name}, .if_exists = result.if_exists};
    while (in_.accept(",")) refresh.tables.push_back(in_.name());
    in_.expect("REFRESH");
    in_.accept("COPY SESSION");
    return refresh;
  }
  if (result.kind == ObjectKind::Pipe && in_.sees("REFRESH|RETRACT|RELOAD"))
    return pipe_action(result.name);
  if (result.kind == ObjectKind::Volume && in_.accept("REFRESH")) return result;
  alter_action(result);
  return result;
}

void StatementParser::alter_action(Alter& alter) {
  const Offset offset = in_.offset();
  if (in_.sees("ENABLE|FORCE ROW LEVEL SECURITY"))
    throw unsupported("Postgres's row level security is not supported", "Use a ROW ACCESS POLICY.",
                      offset);
  const size_t start = in_.position();
  in_.until({"PROJECTION|AGGREGATION|JOIN|PRIVACY|LIFECYCLE|NETWORK|SESSION|PASSWORD POLICY"});
  if (!in_.at_end()) {
    diagnostic(Diagnostic::Level::Warning,
               "only masking and row access policies are kept, so this one is not enforced");
    rest();
    return;
  }
  in_.rewind(start);
  if (in_.accept("SUSPEND")) {
    alter.actions.emplace_back(alter::Suspend{});
  } else if (in_.accept("RESUME")) {
    alter.actions.emplace_back(alter::Resume{});
  } else if (alter.kind == ObjectKind::Sequence && in_.accept("RESTART")) {
    in_.accept("WITH");
    const bool has_value = !in_.at_end() && !in_.sees(";");
    alter.actions.emplace_back(
        alter::Restart{has_value ? std::optional(signed_integer()) : std::nullopt});
  } else if (in_.accept("RENAME TO")) {
    alter.actions.emplace_back(alter::Rename{in_.name()});
  } else if (in_.accept("SWAP WITH")) {
    alter.actions.emplace_back(alter::Swap{in_.name()});
  } else if (in_.accept("UNSET")) {
    alter.actions.emplace_back(alter::SetOptions{unset_options()});
  } else if (in_.accept("DROP CLUSTERING KEY")) {
    alter.actions.emplace_back(alter::SetOptions{{{"CLUSTER_BY", std::nullopt, offset}}});
  } else if (in_.accept("DROP PRIMARY KEY")) {
    alter.actions.emplace_back(PrimaryKey{});
  } else if (in_.accept("SET") || in_.sees("CLUSTER BY") || in_.sees("REFRESH INTERVAL")) {
    const size_t first = in_.position();
    alter.actions.emplace_back(alter::SetOptions{options()});
    if (in_.position() == first) throw in_.expected("a setting");
  } else if (!column_action(alter)) {
    throw in_.expected("SET, UNSET, RENAME, SWAP, SUSPEND, RESUME, REFRESH, ADD, DROP or ALTER");
  }
}

bool StatementParser::column_action(Alter& alter) {
  if (in_.accept("RENAME")) {
    in_.accept("COLUMN");
    alter::ChangeColumn change{in_.name()};
    in_.expect("TO");
    change.name = in_.identifier();
    alter.actions.emplace_back(change);
    return true;
  }
  if (!in_.accept("ADD|DROP|ALTER|MODIFY|CHANGE")) return false;
  const Token verb = in_.previous();
  PrimaryKey key;
  if (!verb.is("ADD") || !table_constraint(key)) {
    in_.accept("COLUMN|COLUMNS");
    const bool grouped = in_.accept("(");
    do {
      if (!in_.peek(1).is(", ;") && in_.peek(1).kind != TokenKind::End) in_.accept(verb.text);
      in_.accept("COLUMN");
      const bool tolerant = in_.accept("IF NOT EXISTS") || in_.accept("IF EXISTS");
      if (verb.is("ADD")) {
        alter.actions.emplace_back(alter::AddColumn{column_definition(key), tolerant});
      } else if (verb.is("DROP")) {
        alter.actions.emplace_back(alter::DropColumn{in_.name(), tolerant});
        in_.accept("CASCADE|RESTRICT");
      } else {
        alter.actions.emplace_back(change_column());
      }
    } while (in_.accept(","));
    if (grouped) in_.expect(")");
  }
  if (!key.columns.empty()) alter.actions.emplace_back(key);
  return true;
}

alter::ChangeColumn StatementParser::change_column() {
  alter::ChangeColumn change{in_.name()};
  if (in_.accept("SET NOT NULL") || in_.accept("NOT NULL")) {
    change.not_null = true;
  } else if (in_.accept("DROP NOT NULL")) {
    change.not_null = false;
  } else if (in_.accept("SET DEFAULT")) {
    change.default_value = in_.required("a value", {",", ";"});
  } else if (in_.sees("ADD GENERATED") && in_.accept("ADD")) {
    change.identity = generated_identity();
  } else if (in_.accept("DROP DEFAULT")) {
    change.default_value = Fragment();
  } else if (in_.accept("COMMENT")) {
    change.comment = in_.string();
  } else if (in_.accept("UNSET COMMENT")) {
    change.comment = "";
  } else {
    if (!in_.accept("SET DATA TYPE")) in_.accept("TYPE");
    change.type = read_type(in_);
  }
  return change;
}

StatementParser::Action StatementParser::comment_on() {
  const bool on_column = in_.accept("COLUMN");
  Alter result{on_column ? ObjectKind::Table : required_object_kind()};
  result.name = object_name(result.kind);
  if (on_column && result.name.parts.size() < 2) throw in_.expected("table.column");
  in_.expect("IS");
  const std::string comment = in_.accept("NULL") ? "" : in_.string();
  if (on_column) {
    result.actions.emplace_back(alter::ChangeColumn{
        .column = {{result.name.parts.back()}, result.name.offset}, .comment = comment});
    result.name.parts.pop_back();
  } else {
    result.actions.emplace_back(alter::SetOptions{{{"COMMENT", Fragment{comment}}}});
  }
  return result;
}

Drop StatementParser::drop() {
  Drop result{required_object_kind()};
  result.if_exists = in_.accept("IF EXISTS");
  result.name = object_name(result.kind);
  if (in_.accept(",")) result.others = in_.names();
  if (in_.accept("CASCADE|RESTRICT")) result.cascade = in_.previous().is("CASCADE");
  return result;
}

}  // namespace ingot::sql
