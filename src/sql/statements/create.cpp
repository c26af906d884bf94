#include <algorithm>
#include <utility>

#include "sql/statements/parser.h"

namespace ingot::sql {
namespace {

constexpr std::string_view kColumnTraits =
    "NOT|NULL|DEFAULT|PRIMARY|UNIQUE|REFERENCES|FOREIGN|CONSTRAINT|COMMENT|AUTOINCREMENT|IDENTITY|"
    "COLLATE|CHECK|WITH|MASKING|PROJECTION|TAG|GENERATED|AS|RENAMED_FROM";

}  // namespace

Create StatementParser::create() {
  Create result;
  if (in_.accept("OR REPLACE")) result.if_exists = IfExists::Replace;
  if (in_.accept("OR ALTER")) result.if_exists = IfExists::Alter;
  const auto if_not_exists = [&] {
    const Offset offset = in_.offset();
    if (!in_.accept("IF NOT EXISTS")) return;
    if (result.if_exists != IfExists::Fail)
      throw syntax_error("IF NOT EXISTS excludes OR REPLACE and OR ALTER", offset,
                         "Keep one of them.");
    result.if_exists = IfExists::Skip;
  };
  if_not_exists();
  result.is_secure = in_.accept("SECURE");
  result.lifetime = lifetime();
  if (in_.accept("TRANSIENT|UNLOGGED"))
    result.options.push_back({"TRANSIENT", Fragment{"TRUE"}, in_.offset()});
  result.is_materialized_view = in_.sees("MATERIALIZED");
  const bool is_external = in_.sees("EXTERNAL TABLE");
  result.is_table_stream = in_.accept("TABLE STREAM");
  result.kind = result.is_table_stream ? ObjectKind::Stream : required_object_kind();
  if_not_exists();
  if (in_.accept("pg_temp .")) result.lifetime = Lifetime::Session;
  if (result.kind == ObjectKind::Account) throw unsupported("a warehouse is one account");
  result.name = is_principal(result.kind) ? principal_name() : in_.name();
  if (is_principal(result.kind)) {
    principal_body(result);
  } else if (is_policy(result.kind)) {
    policy_body(result);
  } else if (result.kind == ObjectKind::Tag) {
    result.options = options();
  } else if (result.kind == ObjectKind::Sequence) {
    result.sequence = sequence_options();
    result.options = options();
  } else if (is_routine(result.kind)) {
    routine_body(result);
  } else if (result.kind == ObjectKind::Task) {
    task_body(result);
  } else if (result.kind == ObjectKind::Stream) {
    stream_body(result);
  } else if (result.kind == ObjectKind::Pipe) {
    pipe_body(result);
  } else if (result.kind == ObjectKind::Connection) {
    result.file_options = connection_settings();
  } else if (result.kind == ObjectKind::Volume || result.kind == ObjectKind::FileFormat) {
    result.file_options = file_options();
  } else if (is_external) {
    external_table_body(result);
  } else {
    table_body(result);
  }
  const auto renamed = std::ranges::find(result.options, "RENAMED_FROM", &Option::key);
  if (renamed != result.options.end()) {
    result.renamed_from = {
        Cursor(renamed->value.value_or(Fragment()), Dialect::DuckDB).name().parts, renamed->offset};
    result.options.erase(renamed);
  }
  result.attachments = std::exchange(attachments_, {});
  result.copies_grants = copies_grants_;
  return result;
}

Lifetime StatementParser::lifetime() {
  return in_.accept("LOCAL|GLOBAL TEMP|TEMPORARY") || in_.accept("TEMP|TEMPORARY|VOLATILE")
             ? Lifetime::Session
             : Lifetime::Permanent;
}

void StatementParser::on_commit(Create& create) {
  if (create.lifetime == Lifetime::Permanent || !in_.accept("ON COMMIT")) return;
  if (in_.sees("DELETE"))
    throw unsupported("ON COMMIT DELETE ROWS is not supported", "Use ON COMMIT DROP, or TRUNCATE.",
                      in_.offset());
  in_.accept("DROP") ? static_cast<void>(create.lifetime = Lifetime::Transaction)
                     : in_.expect("PRESERVE ROWS");
}

void StatementParser::defining_query(Create& create) {
  in_.expect("AS");
  const size_t start = in_.position();
  const auto is_last = [&](size_t words) {
    return in_.position() > start &&
           (in_.peek(words).kind == TokenKind::End || in_.peek(words).is(";"));
  };
  while (!in_.at_end() && !in_.sees(";") && !(in_.sees("WITH DATA") && is_last(2)) &&
         !(in_.sees("WITH NO DATA") && is_last(3)))
    in_.next();
  create.body = in_.since(start);
  if (create.body.empty()) throw in_.expected("a query");
  create.says_no_data = !in_.accept("WITH DATA") && in_.accept("WITH NO DATA");
}

void StatementParser::table_body(Create& create) {
  const bool has_columns = create.kind != ObjectKind::Schema && create.kind != ObjectKind::Database;
  const auto take_options = [&] {
    while (option(create.options) || in_.accept(",")) {
    }
  };
  if (has_columns && create.kind != ObjectKind::View && in_.accept("CLONE|LIKE")) {
    create.copy = in_.previous().is("CLONE") ? Create::Copy::Rows : Create::Copy::Columns;
    create.source = in_.required("a table", {"COPY", "TARGET_LAG|WAREHOUSE|COMMENT|CLUSTER", ";"});
    return take_options();
  }
  if (!has_columns && in_.accept("CLONE")) {
    create.copy = Create::Copy::Rows;
    const size_t start = in_.position();
    create.cloned_container = in_.name();
    create.source = in_.since(start);
    if (in_.sees("AT|BEFORE"))
      throw unsupported("a schema or a database is cloned as it is now",
                        "Clone its tables at that time, one by one.", in_.offset());
    return take_options();
  }
  if (in_.sees("CLONE"))
    throw unsupported("only tables, schemas and databases can be cloned", "Create the view again.",
                      in_.offset());
  if (create.kind == ObjectKind::Table && in_.accept("( LIKE")) {
    create.copy = Create::Copy::Columns;
    create.source = in_.required("a table", {"INCLUDING|EXCLUDING", ","});
    while (in_.accept("INCLUDING")) in_.identifier();
    in_.expect(")");
    return on_commit(create);
  }
  if (create.kind == ObjectKind::Schema && in_.accept("AUTHORIZATION")) {
    in_.identifier();
    diagnostic(Diagnostic::Level::Notice,
               "AUTHORIZATION has no effect; use ALTER SCHEMA ... OWNER TO");
  }
  take_options();
  if (has_columns && in_.sees("(")) column_list(create);
  take_options();
  on_commit(create);
  if (!has_columns) return;
  if (create.kind == ObjectKind::Table && in_.accept("USING TEMPLATE")) {
    create.column_template = in_.parenthesized();
    return take_options();
  }
  if (create.kind == ObjectKind::DynamicTable && in_.accept("REFRESH USING")) {
    create.body = in_.parenthesized();
    create.body_is_dml = true;
    take_options();
  } else if (create.kind != ObjectKind::Table || create.columns.empty() || in_.sees("AS")) {
    defining_query(create);
  }
  for (const auto& option : create.options) {
    if (option.key == "PARTITIONED_BY" && option.value && create.body.empty())
      StatementParser(*option.value, in_.dialect()).partition_columns(create);
  }
}

// Spark's form is USING DELTA LOCATION '...', and Snowflake's LOCATION = '...' TABLE_FORMAT =
// DELTA.
void StatementParser::external_table_body(Create& create) {
  if (in_.sees("("))
    throw unsupported("an external table takes its columns from its source",
                      "Leave out the list; a dynamic table or a view can choose among them.",
                      in_.offset());
  ExternalSource& source = create.external.emplace();
  do {
    in_.accept("WITH");
    if (in_.accept("USING") || in_.accept("TABLE_FORMAT =")) {
      source.format = lower(in_.value());
    } else if (in_.accept("LOCATION")) {
      in_.accept("=");
      if (in_.sees("@"))
        throw unsupported(
            "an external table cannot be on a stage",
            "Give the path of a Delta or Iceberg table, or load the files with a pipe.",
            in_.offset());
      source.location = in_.string();
    } else if (!option(create.options)) {
      break;
    }
  } while (!in_.at_end());
  if (source.format.empty() && source.location.starts_with("iceberg://")) source.format = "iceberg";
  if (!is_one_of(source.format, "delta iceberg") || source.location.empty())
    throw unsupported("an external table is USING DELTA or USING ICEBERG, with a LOCATION",
                      "Load other files with a pipe.", create.name.offset);
  // A dynamic table needs a query, though this one's rows and columns come from its source.
  create.body = {"SELECT 0 AS _external"};
}

// In Hive's form a partition key has a type, and defines an additional column.
void StatementParser::partition_columns(Create& create) {
  do {
    if (in_.peek(1).is_name() &&
        std::ranges::none_of(create.columns, [&](const ColumnDefinition& column) {
          return same_name(column.name, in_.peek().text);
        }))
      create.columns.push_back(column_definition(create.primary_key));
    in_.until({","});
  } while (in_.accept(","));
}

void StatementParser::stream_body(Create& create) {
  governance_option();
  in_.expect("ON");
  if (in_.sees("STAGE|EXTERNAL"))
    throw unsupported("a stream on files is not supported",
                      "Load them with a pipe, and put the stream on its table.", in_.offset());
  in_.accept("DYNAMIC|MATERIALIZED");
  in_.expect("TABLE|VIEW");
  create.source = in_.required("a table", {"APPEND_ONLY|SHOW_INITIAL_ROWS|COMMENT|WITH", ";"});
  create.options = options();
}

void StatementParser::column_list(Create& create) {
  in_.expect("(");
  do {
    if (in_.sees(")") && !create.columns.empty()) break;
    if (!table_constraint(create.primary_key))
      create.columns.push_back(column_definition(create.primary_key));
  } while (in_.accept(","));
  in_.expect(")");
}

// Consumes a constraint's traits, and returns whether they include RELY.
bool StatementParser::constraint_traits() {
  bool rely = false;
  while (in_.accept("RELY|NORELY|ENFORCED|ENABLE|DISABLE|VALIDATE|NOVALIDATE|DEFERRABLE") ||
         in_.accept("NOT ENFORCED|DEFERRABLE|VALID") || in_.accept("MATCH FULL|SIMPLE") ||
         in_.accept("INITIALLY DEFERRED|IMMEDIATE") ||
         in_.accept("ON DELETE|UPDATE CASCADE|RESTRICT") ||
         in_.accept("ON DELETE|UPDATE NO|SET ACTION|NULL|DEFAULT")) {
    rely = rely || in_.previous().is("RELY");
  }
  diagnostic(Diagnostic::Level::Notice, "keys are not enforced");
  return rely;
}

bool StatementParser::table_constraint(PrimaryKey& key) {
  if (in_.sees("CONSTRAINT") && in_.peek(2).is("PRIMARY UNIQUE FOREIGN CHECK")) {
    in_.next();
    in_.next();
  }
  if (in_.sees("CHECK ("))
    throw unsupported("CHECK constraints are not supported", "Filter the rows in a dynamic table.",
                      in_.offset());
  if (in_.accept("PRIMARY KEY")) {
    key = {in_.identifier_list(), constraint_traits()};
    return true;
  }
  if (!in_.accept("FOREIGN KEY") && !(in_.sees("UNIQUE (") && in_.accept("UNIQUE"))) return false;
  in_.identifier_list();
  if (in_.accept("REFERENCES")) in_.name();
  if (in_.sees("(")) in_.identifier_list();
  constraint_traits();
  return true;
}

ColumnDefinition StatementParser::column_definition(PrimaryKey& key) {
  ColumnDefinition column{.offset = in_.offset()};
  column.name = in_.identifier();
  const size_t start = in_.position();
  if (!serial_type(column) && in_.peek().is_name() && !in_.sees(kColumnTraits))
    column.type = read_type(in_);
  column.type_text = in_.since(start).text;
  auto of_table = std::exchange(attachments_, {});
  while (column_trait(column, key)) {
  }
  column.attachments = std::exchange(attachments_, std::move(of_table));
  for (Attachment& attachment : column.attachments) attachment.column = column.name;
  return column;
}

bool StatementParser::column_trait(ColumnDefinition& column, PrimaryKey& key) {
  if (in_.sees("COLLATE|CHECK")) {
    throw unsupported(upper(in_.peek().text) + " on a column is not supported",
                      "Apply it in the queries that read the column.", in_.offset());
  }
  if (in_.accept("NOT NULL")) {
    column.not_null = true;
  } else if (in_.accept("DEFAULT")) {
    const size_t start = in_.position();
    in_.accept("NULL");
    in_.until({",", kColumnTraits, ";"});
    column.default_value = in_.since(start);
  } else if (in_.accept("RENAMED_FROM")) {
    in_.accept("=");
    column.renamed_from = in_.peek().kind == TokenKind::String ? in_.string() : in_.identifier();
  } else if (in_.accept("COMMENT")) {
    column.comment = in_.string();
  } else if (in_.accept("AUTOINCREMENT|IDENTITY")) {
    column.identity = identity();
  } else if (in_.accept("AS") ||
             (in_.sees("GENERATED ALWAYS AS (") && in_.accept("GENERATED ALWAYS AS"))) {
    column.expression =
        in_.required("an expression", {",", "COMMENT|VIRTUAL|STORED", "NOT NULL", ";"});
    in_.accept("VIRTUAL|STORED");
  } else if (in_.sees("GENERATED")) {
    column.identity = generated_identity();
    column.not_null = true;
  } else if (in_.accept("CONSTRAINT")) {
    in_.identifier();
  } else if (in_.accept("PRIMARY KEY")) {
    key = {{column.name}, constraint_traits()};
  } else if (in_.accept("UNIQUE") || in_.accept("REFERENCES") ||
             in_.accept("FOREIGN KEY REFERENCES")) {
    if (in_.previous().is("REFERENCES")) in_.name();
    if (in_.sees("(")) in_.identifier_list();
    constraint_traits();
  } else {
    return in_.accept("NULL") || governance_option();
  }
  return true;
}

}  // namespace ingot::sql
