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
constexpr std::string_view kOptions = "TYPE FIELD_DELIMITER SKIP_HEADER ENCODING SHEET ON_ERROR";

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

}  // namespace

Json preview(StudioRequest& request, const Upload& upload) {
  const UploadedFile file(upload);
  session::Instance scratch({.path = ":memory:", .threads = 1});
  session::Session session(scratch, file.options(request.remarks));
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
// would, and the server itself then reads the file.
Json load(StudioRequest& request, const Upload& upload, const std::string& table) {
  sql::Cursor in({table}, sql::Dialect::Snowflake);
  const sql::Name name = in.name();
  in.expect_end();
  const catalog::Catalog& names = request.rights.catalog();
  const catalog::ObjectId schema = request.session.state().schema;
  const bool exists = names.find(name, catalog::Kind::Table, schema) != nullptr;
  const sql::Statement equivalent =
      exists ? sql::Statement{sql::Write{.target = {name}, .action = sql::Insert{}}}
             : sql::Statement{sql::Create{.name = name}};
  access::authorize(request.rights, names, schema, equivalent, sql::Dialect::Snowflake);
  const UploadedFile file(upload);
  if (!exists && !request.login.actor.is_owner()) {
    sql::Create create{.name = name};
    for (const Json& column : Json(preview(request, upload)["rows"]["columns"]))
      create.columns.push_back({.name = column["name"], .type = sql::WrittenType{column["type"]}});
    request.session.execute({"CREATE TABLE " + name.text(), {create}, sql::Dialect::DuckDB});
    request.remarks.clear();
  }
  session::Session loader(request.instance, file.options(request.remarks));
  loader.state().schema = schema;
  const auto adoption = request.session.activity().adopt(loader.activity());
  const Json outcome = file.copy_into(loader, name, "ABORT_STATEMENT");
  const storage::CatalogPtr after = request.instance.warehouse.catalog();
  const catalog::ObjectPtr loaded = after->find(name, catalog::Kind::Table, schema);
  return {{"outcome", outcome},
          {"remarks", request.remarks},
          {"table", loaded ? after->display_name(loaded->id) : ""}};
}

}  // namespace ingot::server::studio
