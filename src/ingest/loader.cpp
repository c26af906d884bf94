#include "ingest/loader.h"

#include <utility>

#include "base/ranges.h"
#include "ingest/files/opener.h"

namespace ingot::ingest {
namespace {

/// How many bad rows are recorded for a file that is not loaded. A loaded file keeps all of them.
constexpr int64_t kBadRowsKept = 100;

OpenFiles files_to_load(std::deque<OpenFile>& files) {
  OpenFiles found;
  for (auto& file : files) {
    if (file.load.has_rows()) found.push_back(&file);
  }
  return found;
}

// A file that changes while it is read can show any fault, so the change is reported instead.
Error fault_of(const OpenFile& file, files::Store& store, const Error& apparent) try {
  require_unchanged(file, store);
  return apparent;
} catch (const Error& change) {
  return change;
}

sql::ExprPtr is_from(const OpenFiles& files) {
  return sql::in_list(sql::name(files::kFile), mapped(files, [](const OpenFile* file) {
                        return sql::string(file->load.file);
                      }));
}

}  // namespace

Loader::Loader(Transaction& transaction, const Job& job)
    : transaction_(transaction),
      job_(job),
      target_(transaction, job),
      load_history_(transaction, history_owner()) {
  if (job.copy.overwrite) load_history_.add({.state = LoadState::Overwritten});
}

files::Format Loader::format() const {
  files::Format format = job_.options().format;
  const catalog::Object* table = target_.table();
  const Columns targets = targets_of(job_, table, table ? table->visible_columns() : Columns());
  const bool is_snowflake =
      job_.copy.files.source.form == Form::Stage && !job_.options().matches_names;
  const bool keeps_documents =
      is_snowflake && (selects_documents(job_.copy.files) || takes_documents(targets));
  format.splits_array = job_.options().strips_array.value_or(!keeps_documents);
  if (keeps_documents) format.xml_form = files::XmlForm::Elements;
  if (is_snowflake)
    format.comma_width = job_.copy.files.select.empty()
                             ? targets.size()
                             : comma_width_of(job_.copy.files, job_.environment.dialect);
  if (targets.size() == 1 && format.delimiter.empty() && !job_.shapes_table() &&
      job_.copy.files.select.empty())
    format.delimiter = ",";
  return format;
}

bool Loader::is_wanted(Load& load, const std::map<std::string, std::string>& batch_contents) const {
  if (job_.forces || contains(reloading_, load.file)) return true;
  const LoadHistory::File* known = load_history_.find(load.file);
  const bool is_present = known && known->last.state != LoadState::Purged;
  // A file of the latest snapshot that is delivered again belongs to the next one, even with the
  // same content. An older file only gets a new stamp.
  if (is_present && job_.options().loads_snapshots && load_history_.is_of_latest_load(*known))
    return true;
  const bool is_resolved = is_present && !known->last.is_stuck() &&
                           (known->last.state != LoadState::Duplicate ||
                            (job_.skips_duplicates && !load_history_.has_lost_rows(*known)));
  const std::string original = batch_contents.contains(load.hash)
                                   ? batch_contents.at(load.hash)
                                   : load_history_.loaded_as(load.hash);
  if ((is_resolved && known->last.hash == load.hash) ||
      (is_present && !known->hashes.empty() && known->hashes.back() == load.hash)) {
    load.state = LoadState::Touched;
  } else if (is_present && !known->hashes.empty() && job_.on_change != OnChange::Append) {
    if (job_.replaces_changed_files()) return true;
    load.state = LoadState::Changed;
    load.error =
        "it has changed since it was loaded. Replace its rows with ALTER PIPE ... RELOAD FILES, or "
        "set " +
        std::string(job_.options().keeps_bad_lines
                        ? "the contract's source.on_change to replace or append."
                        : "ON_CHANGE = REPLACE or APPEND.");
  } else if (job_.skips_duplicates && !original.empty()) {
    load.state = LoadState::Duplicate;
    load.note = "the same content as " + original;
  }
  return load.has_rows();
}

std::deque<OpenFile> Loader::open_all(const std::vector<files::Listed>& batch, LoadMode load_mode) {
  const catalog::Object* table = target_.table();
  const auto& declared = job_.copy.files.source.columns;
  Strings expected =
      concatenated(mapped(targets_of(job_, table, table ? table->visible_columns() : Columns()),
                          std::mem_fn(&catalog::Column::name)),
                   mapped(declared, std::mem_fn(&sql::ColumnDefinition::name)));
  append(expected, mapped(job_.options().text_columns, std::mem_fn(&Field::name)));
  const auto pending = filtered(batch, [&](const files::Listed& file) {
    return contains(reloading_, job_.location.name_of(file)) ||
           job_.is_pending(file, load_history_, attempt());
  });
  Opener opener(transaction_, job_, pending, load_mode, format());
  std::map<std::string, std::string> contents;
  std::deque<OpenFile> opened;
  for (const auto& listed : pending) {
    opener.select_file(opened.size(), expected);
    OpenFile& file = opened.emplace_back(OpenFile{
        listed,
        {.file = job_.location.name_of(listed), .size = listed.size, .stamp = listed.stamp}});
    try {
      file = opener.fetch();
      ingest::require_unchanged(file, job_.location.store());
      if (!is_wanted(file.load, contents)) continue;
      opener.open(file);
      if (job_.location.is_in_sibling_folder(listed))
        file.note(
            fmt::format("taken because its name begins with {}, which is no file or folder; a path "
                        "that ends with / means only a folder",
                        job_.location.base()));
      if (file.has_rows) contents.emplace(file.load.hash, file.load.file);
      if (expected.empty() && file.has_names())
        expected = mapped(file.columns, std::mem_fn(&SourceColumn::name));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Cancelled || load_mode == LoadMode::Direct) throw;
      const Error cause = fault_of(file, job_.location.store(), error);
      file.load.error = one_line(cause);
      if (cause.kind() != ErrorKind::Data) file.load.stamp.clear();
      validate(file.load);
    }
  }
  return opened;
}

void Loader::validate(Load& load) const {
  if (job_.options().keeps_bad_lines && load.rows_rejected > 0)
    std::tie(load.rows_loaded, load.rows_rejected, load.error) = std::tuple(load.rows_read, 0, "");
  if (load.error.empty()) return;
  if (job_.on_error == OnError::Abort ||
      (contains(reloading_, load.file) && job_.on_error != OnError::Continue)) {
    const std::string others =
        load.rows_rejected > 1 ? "It has " + counted(load.rows_rejected, "bad row") + ". " : "";
    throw files::bad_file(load.fault(), others +
                                            "Nothing was loaded. ON_ERROR = SKIP_FILE loads the "
                                            "other files, and CONTINUE the other rows.");
  }
  const Options& options = job_.options();
  const bool is_below_limit =
      options.limit_is_percent
          ? 100 * load.rows_rejected < options.error_limit * (load.rows_loaded + load.rows_rejected)
          : load.rows_rejected < options.error_limit;
  const bool is_loaded =
      load.rows_loaded > 0 && (job_.on_error == OnError::Continue || is_below_limit);
  load.state = is_loaded ? LoadState::PartiallyLoaded : LoadState::Failed;
  if (!is_loaded) load.rows_loaded = 0;
}

// A failed file must not affect the table's columns, so the other files are staged again without
// it.
std::vector<Loader::Round> Loader::stage_acceptable(OpenFiles files) {
  const catalog::Object* table = target_.table();
  const auto has_failed = [](const OpenFile* file) { return !file->load.has_rows(); };
  std::vector<Round> rounds;
  while (!files.empty()) {
    Round& round = rounds.emplace_back(Round{stage_or_blame(files), files});
    require_unchanged(files);
    for (OpenFile* file : files) validate(file->load);
    const bool keeps_columns =
        table && same_columns(round.staged.columns, table->visible_columns());
    if (keeps_columns || std::ranges::none_of(files, has_failed)) break;
    round.files = filtered(files, has_failed);
    std::erase_if(files, has_failed);
  }
  return rounds;
}

Staged Loader::stage_or_blame(const OpenFiles& files) {
  try {
    return stage(transaction_, job_, target_.table(), files);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Data && error.kind() != ErrorKind::Invalid) throw;
    require_unchanged(files);
    throw BadBatch(error);
  }
}

void Loader::require_unchanged(const OpenFiles& files) const try {
  for (const OpenFile* file : files) ingest::require_unchanged(*file, job_.location.store());
} catch (const Error& error) {
  throw BadBatch(error);
}

void Loader::write(const Round& round, Depth depth) {
  const OpenFiles accepted =
      filtered(round.files, [](const OpenFile* file) { return file->load.has_rows(); });
  if (accepted.empty()) return;
  append(notices_, target_.shape(round.staged.columns));
  if (depth == Depth::Columns) return;
  append(notices_, target_.review_inference(accepted));
  const sql::ExprPtr is_kept = job_.options().keeps_bad_lines ? sql::boolean(true) : is_good_row();
  for (const auto& part : round.staged.parts)
    target_.insert(part, accepted.size() == round.files.size()
                             ? is_kept
                             : sql::all_of({is_kept, is_from(accepted)}));
}

void Loader::write_directly(OpenFile& file, Depth depth) {
  Reader reader(job_.options());
  const Staged staged = prepare_direct_load(transaction_, job_, target_.table(), file, reader);
  append(notices_, target_.shape(staged.columns));
  if (depth == Depth::Columns) return;
  file.load.rows_read = file.load.rows_loaded = target_.insert(staged.parts.at(0), nullptr);
  require_unchanged({&file});
  append(notices_, target_.review_inference({&file}));
}

void Loader::keep_bad_rows(const Round& round) {
  using sql::name;
  std::vector<sql::Exprs> ids;
  for (const OpenFile* file : round.files) {
    if (file->load.rows_rejected > 0 && file->load.state != LoadState::Touched)
      ids.push_back(
          {sql::string(file->load.file), sql::integer(file->load.id),
           sql::integer(file->load.has_rows() ? file->load.rows_rejected : kBadRowsKept)});
  }
  if (ids.empty() || history_owner() == 0) return;
  for (const auto& part : round.staged.parts) {
    const sql::TablePtr rows = sql::joined(sql::JoinKind::Inner, part.rows,
                                           sql::values(ids, "_loads", {"file", "id", "most"}),
                                           sql::equal(name(files::kFile), name("file")));
    sql::Query query = *sql::select({sql::integer(history_owner()), name("id"), name(files::kLine),
                                     name(files::kProblem), name(files::kText)},
                                    rows, sql::negation(is_good_row()));
    query.qualify =
        sql::infix(sql::over(sql::call("row_number"), {{name("id")}, {{name(files::kLine)}}}),
                   "<=", name("most"));
    transaction_.run(
        sql::command::Insert{{catalog::kInternalSchema, "load_errors"}, {}, sql::share(query)});
  }
}

void Loader::load(const std::vector<files::Listed>& batch, LoadMode load_mode, Depth depth) {
  std::deque<OpenFile> opened = open_all(batch, load_mode);
  const OpenFiles wanted = files_to_load(opened);
  if (depth == Depth::Columns && !may_reshape(transaction_, job_, target_.table(), wanted)) return;
  const std::vector<Round> rounds =
      stage_acceptable(load_mode == LoadMode::Direct ? OpenFiles() : wanted);
  if (!rounds.empty()) write(rounds.back(), depth);
  if (load_mode == LoadMode::Direct && !wanted.empty()) write_directly(*wanted[0], depth);
  if (depth == Depth::Columns) return;
  retract_replaced(opened);
  for (auto& file : opened) record_outcome(file);
  for (const auto& round : rounds) keep_bad_rows(round);
}

void Loader::retract_replaced(const std::deque<OpenFile>& opened) {
  for (const auto& file : opened) {
    const LoadHistory::File* known = load_history_.find(file.load.file);
    const bool replaces = job_.replaces_changed_files() || contains(reloading_, file.load.file);
    if (!file.load.has_rows() || !replaces || !known || known->last.state == LoadState::Purged ||
        known->hashes.empty())
      continue;
    append(replaced_, known->hashes);
    retract(file.load.file);
  }
}

void Loader::record_outcome(OpenFile& file) {
  Load& load = file.load;
  const LoadHistory::File* known = load_history_.find(load.file);
  if (load.has_rows() && known && known->last.state == LoadState::Duplicate &&
      known->last.hash != load.hash && !load_history_.loaded_as(known->last.hash).empty())
    notices_.push_back(
        load.file + " was a copy of " + load_history_.loaded_as(known->last.hash) +
        ", and has changed. It is loaded whole; if it replaces that file, RETRACT that");
  const bool is_duplicate = load.state == LoadState::Duplicate;
  if (is_duplicate && load_history_.loaded_as(load.hash).empty()) {
    // A duplicate of a failed file is not recorded, so the next load looks at it again.
    if (contains(replaced_, load.hash)) displaced_.push_back(file.listed);
    return;
  }
  record(load);
  if (!is_duplicate || !is_renamed(load)) return;
  Load renaming{.file = load.file, .state = LoadState::Renamed, .hash = load.hash};
  record(renaming);
}

bool Loader::is_renamed(const Load& duplicate) const {
  const Load& original = load_history_.named(load_history_.loaded_as(duplicate.hash)).last;
  if (!original.file.starts_with(job_.location.base()) || original.state == LoadState::Purged)
    return false;
  const std::optional<files::Listed> now = job_.location.look_up(original.file);
  return !now || now->stamp != original.stamp || original.hash != duplicate.hash;
}

// The rows of a renamed file stay under its old name until a new file of that name replaces them.
void Loader::load_renamed() {
  if (replaced_.empty()) return;
  load_history_.for_each_file([&](const std::string& name, const LoadHistory::File& file) {
    if (!load_history_.has_lost_rows(file) || !name.starts_with(job_.location.base())) return;
    if (const auto listed = job_.location.look_up(name)) displaced_.push_back(*listed);
  });
  for (const auto& file :
       job_.location.store().complete_files(std::exchange(displaced_, {}), job_.quiet_period))
    load({file}, LoadMode::Staged, Depth::Rows);
}

void Loader::retract(const std::string& file) {
  const Load last = load_history_.named(file).last;
  Load retraction{
      .file = last.file, .state = LoadState::Retracted, .stamp = last.stamp, .hash = last.hash};
  load_history_.for_each_file([&](const std::string& name, const LoadHistory::File& other) {
    const bool will_load = !other.renamed_from.empty() && contains(replaced_, other.last.hash);
    if (other.last.state == LoadState::Duplicate && !will_load &&
        load_history_.loaded_as(other.last.hash) == last.file)
      notices_.push_back(name + " stays skipped, though the rows of its original " + last.file +
                         " are removed; RELOAD FILES loads it");
  });
  target_.retract(last.file);
  record(retraction);
}

void Loader::reload(const files::Listed& file) {
  reloading_.push_back(job_.location.name_of(file));
  load({file}, LoadMode::Staged, Depth::Rows);
}

// A pipe reports the same fault only once.
void Loader::record(Load& load) {
  load.pipe = job_.pipe;
  load.attempt = attempt();
  const LoadHistory::File* known = load_history_.find(load.file);
  const bool is_repeat = known && !job_.pipe.empty() && load.is_stuck() &&
                         known->last.error == load.error && known->last.hash == load.hash &&
                         !contains(reloading_, load.file);
  if (is_repeat) load.state = LoadState::Touched;
  if (is_repeat && load.stamp.empty()) return;
  load.id = load_history_.add(load);
  if (load.state < LoadState::Touched) loads_.push_back(load);
}

const std::string& Loader::attempt() {
  if (attempt_epoch_ != transaction_.catalog().epoch())
    attempt_ = job_.attempt(transaction_.catalog());
  attempt_epoch_ = transaction_.catalog().epoch();
  return attempt_;
}

ObjectId Loader::history_owner() const {
  return target_.table() ? target_.table()->id : job_.pipe_id;
}

Loads Loader::finish() {
  load_renamed();
  target_.finish();
  if (history_owner() != 0) load_history_.save(transaction_, history_owner());
  for (const auto& notice : notices_) job_.notice(notice);
  return loads_;
}

}  // namespace ingot::ingest
