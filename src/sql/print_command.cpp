#include "sql/printer.h"

namespace ingot::sql {
namespace {

std::string_view keyword(command::ObjectKind kind) {
  switch (kind) {
    case command::ObjectKind::Schema: return "SCHEMA";
    case command::ObjectKind::View: return "VIEW";
    case command::ObjectKind::Sequence: return "SEQUENCE";
    case command::ObjectKind::Table: break;
  }
  return "TABLE";
}

}  // namespace

MappedText print(const Command& command) {
  const auto printed = [&](Printer::Intervals intervals) {
    Printer printer(intervals);
    std::visit([&](const auto& statement) { printer.statement(statement); }, command);
    return printer;
  };
  Printer plain = printed(Printer::Intervals::Plain);
  if (plain.printed_intervals.size() < 2) return std::move(plain.out);
  return printed(Printer::Intervals::Tagged).out;
}

void Printer::column(const Field& field) {
  out << quote_name(field.name) << " " << field.type.name();
}

void Printer::statement(const command::CreateTable& create) {
  out << "CREATE TABLE ";
  path(create.name);
  out << " (";
  list(create.columns, [&](const Field& field) {
    column(field);
    const bool is_wide =
        field.type.digits().value_or(Digits()).precision > (field.type.is_decimal() ? 18 : 20);
    if (is_wide && create.wide_numbers == command::WideNumbers::Plain)
      out << " USING COMPRESSION uncompressed";
  });
  out << ")";
}

void Printer::statement(const command::CreateScratch& create) {
  out << "CREATE TEMP TABLE " << quote_name(create.name) << " AS ";
  query(create.query);
}

void Printer::statement(const command::CreateView& create) {
  out << "CREATE OR REPLACE VIEW ";
  path(create.name);
  out << " AS ";
  query(create.query);
}

void Printer::statement(const command::Create& create) {
  out << "CREATE " << keyword(create.kind) << " IF NOT EXISTS ";
  path(create.name);
  for (const auto& [option, number] : create.options)
    out << " " << option << (number ? " " + std::to_string(*number) : "");
}

void Printer::statement(const command::Drop& drop) {
  out << "DROP " << keyword(drop.kind) << " IF EXISTS ";
  path(drop.name);
}

void Printer::statement(const command::AddColumn& add) {
  out << "ALTER TABLE ";
  path(add.table);
  out << " ADD COLUMN ";
  column(add.column);
  clause(" DEFAULT ", add.initial);
}

void Printer::statement(const command::RetypeColumn& retype) {
  out << "ALTER TABLE ";
  path(retype.table);
  out << " ALTER COLUMN " << quote_name(retype.column.name) << " TYPE "
      << retype.column.type.name();
}

void Printer::statement(const command::Explain& explain) {
  out << (explain.analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ");
  query(explain.query);
}

void Printer::statement(const command::Insert& insert) {
  out << "INSERT INTO ";
  path(insert.table);
  out << " ";
  if (!insert.columns.empty()) {
    names(insert.columns);
    out << " ";
  }
  query(insert.query);
}

void Printer::statement(const command::Delete& remove) {
  out << "DELETE FROM ";
  path(remove.table);
  clause(" WHERE ", remove.where);
}

void Printer::statement(const command::MergeIntoSelf& merge) {
  out << "MERGE INTO SELF USING (WITH " << quote_name(merge.arrivals) << " AS (SELECT * FROM ";
  path(merge.table);
  out << " CHANGES(INFORMATION => DEFAULT) WHERE METADATA$ACTION = 'INSERT') SELECT * FROM ";
  nested(merge.changes);
  out << ") AS _change ON ";
  expr(merge.on);
  out << " WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND NOT ";
  expr(merge.deletes);
  out << " THEN INSERT ";
  names(merge.columns);
  out << " VALUES (";
  list(merge.columns, [this](const std::string& column) { path({"_change", column}); });
  out << ")";
}

void Printer::statement(const command::CopyTo& copy) {
  // DuckDB marks a Parquet column as required if it can prove that no row has NULL there. The files
  // of one table would then differ in schema, so TRY hides the statistics.
  out << "COPY (SELECT try(COLUMNS(*)) FROM ";
  nested(copy.query);
  out << ") TO " << quote_string(copy.path);
  if (copy.options.empty()) return;
  out << " (";
  list(copy.options, [this](const auto& option) {
    out << quote_name(option.first);
    if (option.second.empty()) return;
    out << " (";
    exprs(option.second);
    out << ")";
  });
  out << ")";
}

void Printer::statement(const command::Attach& attach) {
  out << "ATTACH " << quote_string(attach.path) << " AS " << quote_name(attach.name)
      << " (TYPE duckdb)";
}

void Printer::statement(const command::Set& set) {
  out << "SET " << quote_name(set.name) << " = " << quote_string(set.value);
}

void Printer::statement(const command::Describe& describe) {
  out << "DESCRIBE ";
  query(describe.query);
}

}  // namespace ingot::sql
