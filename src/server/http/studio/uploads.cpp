#include <filesystem>

#include "access/statement_rules.h"
#include "base/ranges.h"
#include "base/scratch_folder.h"
#include "files/bytes.h"
#include "server/http/studio_api.h"
#include "sql/cursor.h"

namespace ingot::server::studio {
namespace {

namespace fs = std::filesystem;

/// The only options that a browser may give. Others could reach the server's files, or remove rows.
constexpr std::string_view kOptions =
    "TYPE FIELD_DELIMITER HEADER SKIP_HEADER DATE_FORMAT DECIMAL_SEPARATOR ENCODING SHEET ON_ERROR "
    "SKIP_DUPLICATES";

/// An upload in a folder of its own, under a name that shows in the load history.
class UploadedFile {
 public:
  explicit UploadedFile(const Upload& upload) : upload_(upload) {
    std::string name = fs::path(upload.name).filename();
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-'; }, '_');
    name.erase(0, name.find_first_not_of("._"));
    const std::string moment =
        replace_all(replace_all(format_time(SystemClock().now()), " ", "T"), ":", "");
    path_ = fmt::format("uploads/{}/{}", moment, name.empty() ? "file" : name);
    files::write_whole(folder_.file(path_), upload.bytes);
    // A load waits for a file that has only just been written.
    fs::last_write_time(folder_.file(path_),
                        fs::file_time_type::clock::now() - std::chrono::minutes(1));
  }

  session::SessionOptions options(Strings& remarks) const {
    return collecting(remarks,
                      {.nested_style = session::NestedStyle::Json, .folder = folder_.file("")});
  }

  /// Returns the COPY's own result.
  Json copy_into(session::Session& session, const sql::Name& table,
                 const char* usual_on_error) const {
    sql::CopyInto copy{table, {}, {{.path = path_}}};
    auto options = upload_.options;
    options.emplace("ON_ERROR", usual_on_error);
    for (const auto& [key, value] : options) {
      if (!is_one_of(key, kOptions)) throw invalid("an upload has no option " + key);
      copy.files.options.push_back({upper(key), {value}});
    }
    return all_of(
        session.execute({fmt::format("COPY INTO {} FROM '{}'", table.text(), path_), {copy}}));
  }

  static Json all_of(std::optional<session::Rows> rows) {
    return rows ? KeptRows::read(*rows, kPageRows).page() : Json();
  }

 private:
  const Upload& upload_;
  ScratchFolder folder_;
  std::string path_;
};

sql::Create table_with(const sql::Name& name, const Fields& fields) {
  sql::Create create{.name = name};
  for (const Field& field : fields)
    create.columns.push_back({.name = field.name, .type = sql::WrittenType{field.type.name()}});
  return create;
}

Fields fields_in(const Json& preview) {
  Fields fields;
  for (const Json& column : preview["rows"]["columns"])
    fields.push_back({column["name"], Type(column["type"].get<std::string>())});
  return fields;
}

}  // namespace

Json preview(StudioRequest& request, const Upload& upload, ObjectId table) {
  const UploadedFile file(upload);
  session::Instance scratch({.path = ":memory:", .threads = 1});
  session::Session session(scratch, file.options(request.remarks));
  if (table != 0)
    session.execute({"",
                     {table_with({{"upload"}}, request.table(table)->visible_fields())},
                     sql::Dialect::DuckDB});
  const Json outcome = file.copy_into(session, {{"upload"}}, "CONTINUE");
  if (!scratch.warehouse.catalog()->child(catalog::kDefaultSchema, "upload"))
    throw invalid(request.remarks.empty() ? "the file has no columns" : request.remarks[0]);
  return {{"outcome", outcome},
          {"rows", UploadedFile::all_of(session.execute("FROM upload"))},
          {"errors", UploadedFile::all_of(session.execute(
                         "SELECT line, reason, text FROM sys.load_errors ORDER BY line"))},
          {"remarks", request.remarks}};
}

// No login may name a file of the server's. So the login needs what an INSERT or a CREATE TABLE
// would, and the COPY of this one file is then run in its name.
Json load(StudioRequest& request, const Upload& upload, const std::string& table) {
  sql::Cursor in({table}, sql::Dialect::Snowflake);
  const sql::Name name = in.name();
  in.expect_end();
  const catalog::Catalog& names = request.rights.catalog();
  const catalog::ObjectId schema = request.session.state().schema;
  const catalog::ObjectPtr before = names.find(name, catalog::Kind::Table, schema);
  const sql::Statement equivalent =
      before ? sql::Statement{sql::Write{.target = {name}, .action = sql::Insert{}}}
             : sql::Statement{sql::Create{.name = name}};
  access::authorize(request.rights, names, schema, equivalent, sql::Dialect::Snowflake);
  const UploadedFile file(upload);
  session::SessionOptions options = file.options(request.remarks);
  std::tie(options.actor, options.is_authorized) = std::pair(request.login.actor, true);
  session::Session loader(request.instance, options);
  loader.state().schema = schema;
  const auto adoption = request.session.activity().adopt(loader.activity());
  loader.execute({"BEGIN", {sql::TransactionControl::Begin}});
  // A table that a load makes belongs to no role.
  if (!before && !request.login.actor.is_owner()) {
    loader.execute({"CREATE TABLE " + name.text(),
                    {table_with(name, fields_in(preview(request, upload, 0)))},
                    sql::Dialect::DuckDB});
    request.remarks.clear();
  }
  const Json outcome = file.copy_into(loader, name, "ABORT_STATEMENT");
  const catalog::Catalog after = loader.transaction()->catalog();
  const catalog::ObjectPtr loaded = after.find(name, catalog::Kind::Table, schema);
  if (before && loaded->visible_fields() != before->visible_fields() &&
      !request.rights.owns(*before))
    throw Error(
        ErrorKind::Denied,
        "the file would add or widen columns of " + name.text() + ", which only its owner may do",
        "Nothing was loaded. Give the file the table's columns.");
  loader.execute({"COMMIT", {sql::TransactionControl::Commit}});
  return {{"outcome", outcome},
          {"remarks", request.remarks},
          {"table", loaded ? after.display_name(loaded->id) : ""}};
}

}  // namespace ingot::server::studio
