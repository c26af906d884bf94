#include "ingest/staging.h"

#include "base/ranges.h"

namespace ingot::ingest {
namespace {

using catalog::Column;

bool has_default(const Column& column) {
  return !column.default_value.text.empty() || !column.sequence.empty();
}

Strings names_of(const Columns& columns) { return mapped(columns, std::mem_fn(&Column::name)); }

Matching matching_of(const Job& job) {
  return job.copy.files.source.form == Form::Path || job.options().matches_names
             ? Matching::ByName
             : Matching::ByPosition;
}

// A file that shares no column with the table probably belongs elsewhere, and must not add columns.
Columns columns_for(Transaction& transaction, const Job& job, const catalog::Object* table,
                    const OpenFiles& files) {
  Columns present = table ? table->visible_columns() : Columns();
  if (!job.shapes_table() || takes_documents(present)) return present;
  const OpenFiles named = filtered(files, [&](const OpenFile* file) {
    return file->width() > 0 && (file->has_names() || !table);
  });
  Strings known = names_of(present);
  OpenFiles shaping;
  for (OpenFile* file : named) {
    const auto has = [&](const std::string& name) {
      return file->find(name).value_or(file->width()) < file->width();
    };
    if (!known.empty() && std::ranges::none_of(known, has)) continue;
    if (known.empty()) known = mapped(file->columns, std::mem_fn(&SourceColumn::name));
    shaping.push_back(file);
  }
  return evolved_columns(transaction, table, merged_columns(shaping), job.options());
}

// Singdata's column list names the file's columns, in order.
void require_declared_width(const Job& job, OpenFile& file) {
  const auto& declared = job.copy.files.source.columns;
  if (file.has_documents() || file.has_names() || declared.empty() || file.is_empty() ||
      declared.size() == file.width())
    return;
  throw files::bad_file(fmt::format("it has {}, and the statement lists {}",
                                    counted(static_cast<int64_t>(file.width()), "column"),
                                    declared.size()));
}

/// The targets that one file fills: those that it has, and those without a default.
std::pair<Columns, Origins> filled_by(const Job& job, OpenFile& file, const Columns& targets) {
  require_declared_width(job, file);
  const Origins origins = match_columns(file, targets, matching_of(job), job.options());
  std::pair<Columns, Origins> filled;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (std::holds_alternative<std::monostate>(origins[i]) && has_default(targets[i])) continue;
    filled.first.push_back(targets[i]);
    filled.second.push_back(origins[i]);
  }
  return filled;
}

Staged stage_files(Transaction& transaction, const Job& job, const catalog::Object* table,
                   const OpenFiles& files) {
  Staged staged{columns_for(transaction, job, table, files)};
  const Columns targets = targets_of(job, table, staged.columns);
  std::vector<std::pair<Columns, std::vector<MatchedFile>>> runs;
  for (OpenFile* file : files) {
    try {
      auto [columns, origins] = filled_by(job, *file, targets);
      if (runs.empty() || !same_columns(runs.back().first, columns)) runs.push_back({columns, {}});
      runs.back().second.push_back({file, std::move(origins)});
    } catch (const Error& error) {
      file->load.error = one_line(error);
    }
  }
  for (const auto& [columns, matched] : runs) {
    FileWork work(transaction, job.options(), matched, columns);
    staged.parts.push_back(
        {sql::table(work.finish(with_constraints(work.rows(), columns)).name), names_of(columns)});
  }
  return staged;
}

bool selects_by_name(const Job& job, const catalog::Object* table, const Fields& fields) {
  if (!job.shapes_table()) return false;
  if (!table || std::ranges::any_of(table->columns, &Column::is_inferred)) return true;
  return fields.size() != table->visible_columns().size() ||
         std::ranges::all_of(
             fields, [&](const Field& field) { return table->find_column(field.name) != nullptr; });
}

Staged stage_selection(Transaction& transaction, const Job& job, const catalog::Object* table,
                       const OpenFiles& files) {
  query::Environment environment = job.environment;
  environment.now = transaction.time();
  Selection selection(transaction, job.copy.files, job.options(), environment, files);
  const Fields fields = selection.run_by_row();
  OpenFile result{.columns = mapped(fields, [](const Field& field) {
                    return SourceColumn{field.name, field.type.storable()};
                  })};
  // Codes that pass through the SELECT widen their column as they would without a SELECT.
  for (const auto& source : merged_columns(files)) {
    const auto index = result.find(source.name);
    if (index && result.columns[*index].type.is_text() && source.typed_inference.is_codes())
      result.columns[*index].typed_inference = source.typed_inference;
  }
  const bool is_by_name = selects_by_name(job, table, fields);
  Staged staged{is_by_name ? evolved_columns(transaction, table, result.columns, job.options())
                           : table->visible_columns()};
  Columns targets = targets_of(job, table, staged.columns);
  if (is_by_name)
    std::erase_if(targets, [&](const Column& column) {
      return has_default(column) && !result.find(column.name);
    });
  if (!is_by_name && fields.size() != targets.size()) {
    throw invalid(fmt::format("this fills {} with {}", counted(std::ssize(targets), "column"),
                              counted(std::ssize(fields), "value")),
                  "List the columns to fill after the table's name.", job.copy.files.select.offset);
  }
  std::vector<std::optional<size_t>> positions;
  for (const auto& column : targets)
    positions.push_back(is_by_name ? result.find(column.name) : std::optional(positions.size()));
  staged.parts.push_back(
      {sql::table(selection.store_as(targets, positions).name), names_of(targets)});
  return staged;
}

void count_rows(Transaction& transaction, const StagedRows& part,
                const std::map<std::string, Load*>& loads) {
  using sql::name;
  const sql::ExprPtr is_bad = sql::negation(is_good_row());
  // Each message is prefixed with a fixed-width rank, so that min() picks the first line's.
  constexpr int64_t kRanks = 1'000'000'000'000'000;
  const sql::ExprPtr rank = sql::infix(sql::call("coalesce", {name(files::kLine), sql::integer(0)}),
                                       "+", sql::integer(kRanks));
  const sql::ExprPtr message = sql::call("concat", {rank, sql::string("line "), name(files::kLine),
                                                    sql::string(": "), name(files::kProblem)});
  sql::Query query =
      *sql::select({name(files::kFile), sql::with_filter(sql::call("count_star"), is_good_row()),
                    sql::with_filter(sql::call("count_star"), is_bad),
                    sql::call("min", {sql::case_when({is_bad, message, sql::null()})})},
                   part.rows);
  query.group_by = {name(files::kFile)};
  for (const auto& row : transaction.run(sql::share(query)).all_rows()) {
    Load& load = *loads.at(row[0].value_or(""));
    load.rows_loaded = duck::as_integer(row[1]);
    load.rows_rejected = duck::as_integer(row[2]);
    load.rows_read = load.rows_loaded + load.rows_rejected;
    load.error = row[3] ? row[3].value_or("").substr(std::to_string(kRanks).size()) : "";
  }
}

}  // namespace

sql::ExprPtr StagedRows::value_of(const std::string& column, const Options& options) const {
  if (column == catalog::kFileName || column == catalog::kFileLine)
    return sql::name(column == catalog::kFileName ? files::kFile : files::kLine);
  if (options.keeps_bad_lines && (column == kLoadError || column == kLoadText))
    return sql::case_when({is_good_row(), sql::null(),
                           sql::name(column == kLoadError ? files::kProblem : files::kText)});
  const auto index = find_name(columns, column);
  return index ? sql::name(files::value_name(*index)) : nullptr;
}

Columns targets_of(const Job& job, const catalog::Object* table, const Columns& all) {
  if (!table || job.copy.columns.empty()) return all;
  return mapped(job.copy.columns, [&](const sql::Name& name) { return table->column(name); });
}

Staged stage(Transaction& transaction, const Job& job, const catalog::Object* table,
             const OpenFiles& files) {
  std::map<std::string, Load*> loads;
  for (OpenFile* file : files) {
    loads[file->load.file] = &file->load;
    std::tie(file->load.rows_loaded, file->load.rows_rejected, file->load.error) =
        std::tuple(0, 0, "");
  }
  Staged staged = job.copy.files.select.empty() ? stage_files(transaction, job, table, files)
                                                : stage_selection(transaction, job, table, files);
  for (const auto& part : staged.parts) count_rows(transaction, part, loads);
  return staged;
}

bool may_reshape(Transaction& transaction, const Job& job, const catalog::Object* table,
                 const OpenFiles& files) {
  return !table || !table->find_column(catalog::kLoadVersion) || !job.copy.files.select.empty() ||
         !same_columns(columns_for(transaction, job, table, files), table->visible_columns());
}

Staged prepare_direct_load(Transaction& transaction, const Job& job, const catalog::Object* table,
                           OpenFile& file, Reader& reader) {
  constexpr int64_t kBytesPerLargeRow = 40;
  Staged staged{columns_for(transaction, job, table, {&file})};
  const auto [columns, origins] = filled_by(job, file, targets_of(job, table, staged.columns));
  const auto needs_staging = [](const Column& column) {
    return column.type.is_nested() || column.type.is_json();
  };
  const auto is_converted = [&](const Column& column) {
    return !file.table && file.columns[file.find(column.name).value_or(0)].type != column.type;
  };
  if (std::ranges::any_of(columns, needs_staging) || std::ranges::any_of(columns, is_converted))
    throw files::bad_file("its values are converted row by row");
  const auto part_bytes = static_cast<size_t>(
      std::max<int64_t>(1, transaction.warehouse().options().large_row_count) * kBytesPerLargeRow);
  staged.parts.push_back({sql::subquery(reader.direct_rows({&file, origins}, columns, part_bytes)),
                          names_of(columns)});
  return staged;
}

}  // namespace ingot::ingest
