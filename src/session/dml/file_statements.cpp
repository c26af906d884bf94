#include <filesystem>

#include "base/ranges.h"
#include "files/content.h"
#include "files/stores/names.h"
#include "ingest/files/selection.h"
#include "ingest/inference_notices.h"
#include "session/ddl/creation.h"
#include "session/dml/pipes.h"

namespace ingot::session {
namespace {

namespace fs = std::filesystem;

ingest::Location location_of(Context& context, const sql::FileQuery& query) {
  ingest::Location location(context.connection, context.catalog(), query, context.environment());
  if (location.is_missing())
    throw invalid("there is no file or folder " + location.name(), "Check the path.",
                  query.source.offset);
  return location;
}

std::string status_of(const ingest::Load& load, ingest::Form form) {
  if (form != ingest::Form::Volume) return to_string(load.state);
  return load.has_rows()                           ? "SUCCESS"
         : load.state == ingest::LoadState::Failed ? "LOADED_FAILED"
                                                   : to_string(load.state);
}

ingest::Loads run_copy(Context& context, const ingest::Job& job) {
  if (!context.in_explicit_transaction && !context.options.is_rehearsal)
    return ingest::copy(context.connection, job);
  if (job.options().purges && !context.options.is_rehearsal)
    context.notice("PURGE deletes the files at the next COPY that is outside a transaction");
  return ingest::copy_within(context.transaction, job);
}

}  // namespace

Rows run(Context& context, const sql::CopyInto& copy) {
  if (auto rows = validate(context, copy)) return std::move(*rows);
  const ingest::Job job = with_listener(
      {context.connection, *context.transaction.peek(), copy, context.environment(), nullptr},
      context.options.listener);
  for (const auto& key : job.options().idle) context.notice(key + " has no effect");
  const ingest::Loads loads = run_copy(context, job);
  report(loads, context.options.listener);
  if (loads.empty()) context.notice("no new file is at " + job.location.name());
  query::RowsBuilder rows(
      "file status rows_parsed:BIGINT rows_loaded:BIGINT errors_seen:BIGINT first_error");
  for (const auto& load : loads) {
    rows.add({sql::string(load.file), sql::string(status_of(load, copy.files.source.form)),
              sql::integer(load.rows_read), sql::integer(load.rows_loaded),
              sql::integer(load.rows_rejected), sql::text_or_null(load.error)});
  }
  return context.rows_of(rows);
}

void select_from_files(Context& context, const sql::FileQuery& query,
                       const std::function<void(const sql::QueryPtr&, const Strings&)>& use) {
  const ingest::Location location = location_of(context, query);
  files::Format format = location.options().format;
  format.splits_array = location.options().strips_array.value_or(!ingest::selects_documents(query));
  if (ingest::selects_documents(query)) format.xml_form = files::XmlForm::Elements;
  format.comma_width = ingest::comma_width_of(query, context.dialect);
  storage::Connection side(context.instance.warehouse, context.connection.activity());
  ingest::Converter converter;
  std::deque<ingest::OpenFile> opened;
  ingest::OpenFiles files;
  for (const auto& listed : location.list()) {
    try {
      files.push_back(&opened.emplace_back(ingest::fetch(location, listed)));
      ingest::open(opened.back(), side, converter, format,
                   mapped(query.source.columns, std::mem_fn(&sql::ColumnDefinition::name)),
                   files::kAllRows);
    } catch (const Error& error) {
      throw error.within(location.name_of(listed));
    }
  }
  if (files.empty() && query.source.form != ingest::Form::Stage && query.source.columns.empty())
    throw invalid("no file is at " + location.name(), {}, query.source.offset);
  ingest::Selection selection(context.transaction, query, location.options(), context.environment(),
                              files);
  for (const auto& file : opened) {
    if (!file.load.error.empty()) throw files::bad_file(file.load.fault());
  }
  Strings notices = ingest::final_notes(files, location.store());
  if (ingest::infers_types(query))
    append(notices, ingest::inference_notices(location.name(), files, location.options()));
  for (const auto& notice : notices) context.notice(notice);
  use(selection.query(),
      mapped(opened, [](const ingest::OpenFile& file) { return file.load.file; }));
}

Rows run(Context& context, const sql::FileQuery& query) {
  Rows rows{{}, duck::Result(std::vector<duck::Row>())};
  select_from_files(context, query, [&](const sql::QueryPtr& selected, const Strings& /*files*/) {
    rows = context.rows_of(selected);
  });
  return rows;
}

Rows run(Context& context, const sql::RemoveFiles& remove) {
  if (remove.files.source.form == ingest::Form::Path)
    throw invalid("REMOVE takes a stage or a volume", {}, remove.files.source.offset);
  const ingest::Location location = location_of(context, remove.files);
  query::RowsBuilder rows("name result");
  for (const auto& file : location.list_stored()) {
    const bool is_gone =
        (context.options.is_rehearsal && !location.is_internal()) || location.store().remove(file);
    rows.add({sql::string(location.name_of(file)),
              sql::string(is_gone ? "removed" : "kept, as it has just changed")});
  }
  return context.rows_of(rows);
}

Rows run(Context& context, const sql::ListFiles& list) {
  const ingest::Location location = location_of(context, list.files);
  query::RowsBuilder rows("name size:BIGINT last_modified:TIMESTAMP");
  for (const auto& file : location.list_stored())
    rows.add({sql::string(location.name_of(file)), sql::integer(file.size),
              sql::timestamp(file.modified)});
  return context.rows_of(rows);
}

static Rows download(Context& context, const sql::PutFiles& get) {
  const ingest::Location source = location_of(context, get.target);
  query::RowsBuilder rows("source target status");
  for (const auto& file : source.list_stored()) {
    const fs::path name = fs::path(file.name).lexically_normal().relative_path();
    if (*name.begin() == "..")
      throw invalid(fmt::format("{} would lie outside {}", file.name, get.path));
    if (!context.options.is_rehearsal)
      files::write_whole(
          in_folder(context.state.folder, get.path) / fs::path(files::name_as_bytes(name.string())),
          source.store().fetch(file)->view());
    rows.add({sql::string(source.name_of(file)), sql::string(name), sql::string("DOWNLOADED")});
  }
  return context.rows_of(rows);
}

Rows run(Context& context, const sql::PutFiles& put) {
  if (put.is_reversed) return download(context, put);
  const ingest::Location source = location_of(context, {{.path = put.path}});
  const ingest::Location target(context.connection, context.catalog(), put.target,
                                context.environment());
  if (target.folder().empty())
    throw unsupported("PUT does not write to a bucket",
                      "Upload the files with the bucket's own tools.", put.target.source.offset);
  const bool names_file = std::ranges::count(put.target.options, "FILE", &sql::FileOption::key) > 0;
  const std::vector<files::Listed> listed = source.list_stored();
  if (listed.empty() || (names_file && listed.size() > 1))
    throw invalid(fmt::format("{} names {}", put.path, counted(std::ssize(listed), "file")));
  query::RowsBuilder rows("source target status");
  for (const auto& file : listed) {
    const fs::path path = names_file ? fs::path(target.folder())
                                     : target.folder() / fs::path(files::name_as_bytes(file.name));
    const files::BytesPtr bytes = source.store().fetch(file);
    const bool may_replace =
        target.options().overwrites || put.target.source.form == ingest::Form::Volume;
    const bool is_there = fs::exists(path) && files::read_bytes(path)->view() == bytes->view();
    if (fs::exists(path) && !is_there && !may_replace)
      throw invalid(fmt::format("another {} is already there", file.name),
                    "Add OVERWRITE = TRUE to replace it.", put.target.source.offset);
    if (!bytes->is_intact() || !source.store().is_unchanged(file))
      throw invalid(source.name_of(file) + " changed while it was read",
                    "Try again when it is complete.");
    if (!is_there && (!context.options.is_rehearsal || target.is_internal()))
      files::write_durably(path, bytes->view());
    rows.add({sql::string(source.name_of(file)),
              sql::string(files::name_as_text(path.filename().string())),
              sql::string(is_there ? "SKIPPED" : "UPLOADED")});
  }
  return context.rows_of(rows);
}

void create_file_object(Context& context, Creation& creation) {
  const sql::FileOptions& options = creation.statement.file_options;
  Object& object = creation.object;
  // An internal volume's files are kept under its id.
  if (creation.existing && creation.statement.if_exists == sql::IfExists::Alter)
    object.id = creation.existing->id;
  for (const auto& key :
       ingest::check_settings(context.catalog(), options, context.environment(), "").idle)
    context.notice(key + " has no effect");
  Strings shown;
  for (const auto& [key, values, offset] : options) {
    if (key == "COMMENT") {
      object.comment = join(values, "");
    } else {
      object.settings[key] = values;
      shown.push_back(key + " = " + join(values, ", "));
    }
  }
  object.definition = context.definition(join(shown, "; "), object.parent);
  object.definition.folder = absolute_folder(context.state);
  creation.commit_name(context);
}

std::string absolute_folder(const State& state) {
  return fs::absolute(state.folder.empty() ? "." : state.folder).lexically_normal();
}

}  // namespace ingot::session
