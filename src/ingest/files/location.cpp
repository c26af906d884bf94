#include "ingest/files/location.h"

#include <fnmatch.h>

#include <filesystem>
#include <regex>

#include "base/ranges.h"
#include "files/formats/signature.h"
#include "files/stores/archives.h"

namespace ingot::ingest {
namespace {

namespace fs = std::filesystem;
using Area = sql::FileSource::Area;
using catalog::Kind;

catalog::ObjectPtr named(const catalog::Catalog& catalog, const sql::Name& name, Kind kind,
                         const query::Environment& environment) {
  return catalog.get(name, kind, environment.path());
}

sql::FileOptions settings_of(const catalog::Object& object) {
  return mapped(object.settings,
                [](const auto& setting) { return sql::FileOption{setting.first, setting.second}; });
}

// A named format comes first, so that the options beside it override its own.
sql::FileOptions with_named_format(const catalog::Catalog& catalog, const sql::FileOptions& options,
                                   const query::Environment& environment) {
  const auto name = std::ranges::find(options, "FORMAT_NAME", &sql::FileOption::key);
  if (name == options.end()) return options;
  return concatenated(
      settings_of(*named(catalog, {name->values, name->offset}, Kind::FileFormat, environment)),
      options);
}

// The marker files that Hadoop, Spark and Databricks write beside the data.
bool is_job_marker(const std::string& part) {
  static const std::regex transaction(R"(_(started_|committed_(vacuum)?)\d+)");
  return (part.starts_with('_') && std::regex_match(part, transaction)) ||
         part.ends_with("_$folder$") ||
         is_one_of(part,
                   "_SUCCESS _temporary _delta_log _spark_metadata _metadata _common_metadata");
}

bool is_unfinished_or_hidden(const std::string& name) {
  const auto is_hidden = [](const std::string& part) {
    return part.starts_with('.') || part.starts_with("~$") || is_job_marker(part) ||
           is_one_of(part, "__MACOSX Thumbs.db desktop.ini");
  };
  return std::ranges::any_of(split(name, '/'), is_hidden) || name.ends_with('~') ||
         is_one_of(fs::path(name).extension().string(),
                   ".tmp .temp .part .partial .filepart .crdownload .crc .swp");
}

bool matches_glob(const std::string& glob, const std::string& name) {
  if (glob.find("**") == std::string::npos)
    return fnmatch(glob.c_str(), name.c_str(), FNM_PATHNAME) == 0;
  return fnmatch(glob.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(replace_all(glob, "**/", "").c_str(), name.c_str(), FNM_PATHNAME) == 0;
}

std::string as_folder(const std::string& path) {
  return path.empty() || path.ends_with('/') ? path : path + "/";
}

std::string archive_folder_of(const Options& options, const query::Environment& environment) {
  if (options.archive_to.empty()) return "";
  return as_folder(
      fs::absolute(in_folder(environment.folder, options.archive_to)).lexically_normal());
}

}  // namespace

Location::Location(storage::Connection& connection, const catalog::Catalog& catalog,
                   const sql::FileQuery& query, const query::Environment& environment)
    : form_(query.source.form) {
  const sql::FileSource& source = query.source;
  const sql::FileOptions own = with_named_format(catalog, query.options, environment);
  if (source.form == Form::Path) {
    options_ = read_options(own, source.form);
    archive_folder_ = archive_folder_of(options_, environment);
    if (source.path.empty())
      throw invalid("this path is empty", "Name a file or a folder.", source.offset);
    open(source.path, environment.folder, connection.activity());
    append_path("");
    return;
  }
  const catalog::ObjectPtr owner =
      source.area == Area::User
          ? nullptr
          : named(catalog, source.volume, source.area == Area::Table ? Kind::Table : Kind::Volume,
                  environment);
  const bool is_named = source.area == Area::Named;
  options_ = read_options(
      concatenated(is_named ? with_named_format(catalog, settings_of(*owner),
                                                query::Environment::of(owner->definition))
                            : sql::FileOptions(),
                   own),
      source.form);
  archive_folder_ = archive_folder_of(options_, environment);
  is_internal_ = options_.url.empty();
  open(is_internal_ ? connection.warehouse().volume_folder() + "/" +
                          (owner ? std::to_string(owner->id) : "user") + "/"
                    : as_folder(options_.url),
       is_internal_ || !owner ? "" : owner->definition.folder, connection.activity());
  if (!address_.folder.empty())
    label_ = !owner ? "~/" : (is_named ? "" : "%") + lower(owner->name) + "/";
  append_path(source.path);
}

void Location::open(const std::string& url, const std::string& folder, engine::Activity& activity) {
  const size_t scheme = url.find("://");
  const std::string kind = scheme == std::string::npos ? "file" : url.substr(0, scheme);
  const std::string path = scheme == std::string::npos ? url : url.substr(scheme + 3);
  if (is_one_of(kind, "s3 s3a s3compat oss cos gcs gs r2")) {
    const size_t slash = std::min(path.find('/'), path.size());
    if (path.substr(0, slash).find_first_of(":@?#") != std::string::npos)
      throw invalid("a bucket's name cannot hold credentials or a port",
                    "Name the server with ENDPOINT or AWS_ENDPOINT_URL.");
    address_ = {"", path.substr(0, slash), options_.endpoint,
                kind.starts_with("s3") ? files::Provider::Amazon : files::Provider::Other};
    store_ = address_.open([&activity] { return activity.is_cancelled(); });
    label_ = "s3://" + path.substr(0, slash) + "/";
    prefix_ = path.substr(std::min(slash + 1, path.size()));
    return;
  }
  if (!same_name(kind, "file"))
    throw unsupported(kind + ":// locations are not supported", "Use a local folder, or s3://.");
  std::string normalized = fs::path(path).lexically_normal();
  const bool exists = fs::exists(in_folder(folder, normalized));
  if (fs::is_directory(in_folder(folder, normalized))) normalized = as_folder(normalized);
  const size_t split =
      normalized.rfind('/', exists ? std::string::npos : normalized.find_first_of("*?[")) + 1;
  label_ = normalized.starts_with("./") ? "" : normalized.substr(0, split);
  prefix_ = normalized.substr(split);
  address_.folder = fs::absolute(in_folder(folder, label_.empty() ? "." : label_));
  store_ = address_.open(nullptr);
}

void Location::append_path(std::string path) {
  if (path.starts_with('/')) path.erase(0, 1);
  prefix_ += path;
  if (!options_.subdirectory.empty())
    prefix_ = as_folder(prefix_) +
              options_.subdirectory.substr(options_.subdirectory.starts_with('/') ? 1 : 0);
  if (contains(split(prefix_, '/'), ".."))
    throw invalid(fmt::format("the path {} leaves its volume", prefix_), "Write it without '..'.");
  const bool exists = !address_.folder.empty() && fs::exists(fs::path(address_.folder) / prefix_);
  if (!address_.folder.empty() && fs::is_directory(fs::path(address_.folder) / prefix_))
    prefix_ = as_folder(prefix_);
  const size_t wildcard = exists ? std::string::npos : prefix_.find_first_of("*?[");
  if (wildcard == std::string::npos) return;
  const size_t split = prefix_.rfind('/', wildcard) + 1;
  glob_ = prefix_.substr(split);
  prefix_.resize(split);
}

bool Location::is_archived(const std::string& name) const {
  return !address_.folder.empty() && (fs::path(address_.folder) / name)
                                         .lexically_normal()
                                         .string()
                                         .starts_with(archive_folder_);
}

bool Location::is_wanted(const std::string& name) const {
  if (name == prefix_) return true;
  if (!archive_folder_.empty() && is_archived(name) && !is_archived(prefix_)) return false;
  const std::string folder = as_folder(prefix_);
  const std::string inside =
      name.substr(name.starts_with(folder) ? folder.size() : prefix_.rfind('/') + 1);
  return !is_unfinished_or_hidden(inside) && (options_.is_recursive || !contains(inside, '/')) &&
         (glob_.empty() || matches_glob(glob_, inside));
}

std::vector<files::Listed> Location::list_named() const {
  std::vector<files::Listed> found;
  for (const auto& file : options_.files) {
    const std::string name = as_folder(prefix_) + file;
    const auto listed = contains(split(file, '/'), "..") || file.starts_with('/')
                            ? std::vector<files::Listed>()
                            : store_->list(name);
    if (listed.empty() || listed[0].name != name)
      throw invalid(fmt::format("there is no file {}{}", label_, name),
                    "LIST shows the files that are there.");
    if (!contains(mapped(found, std::mem_fn(&files::Listed::name)), name))
      found.push_back(listed[0]);
  }
  return found;
}

// A path means the file and the folder of that name. It is a prefix of names only if neither
// exists, or, as in Snowflake, if it is in a stage and no file has that name.
std::vector<files::Listed> Location::list_by_prefix() const {
  std::vector<files::Listed> found = store_->list(prefix_);
  const std::string folder = as_folder(prefix_);
  const auto is_meant = [&](const files::Listed& file) {
    return file.name == prefix_ || file.name.starts_with(folder);
  };
  const bool names_file = !found.empty() && found[0].name == prefix_;
  if (names_file || (form_ != Form::Stage && std::ranges::any_of(found, is_meant)))
    std::erase_if(found, std::not_fn(is_meant));
  return filtered(found, [&](const files::Listed& file) { return is_wanted(file.name); });
}

bool Location::is_in_sibling_folder(const files::Listed& file) const {
  const std::string& name = file.archive.empty() ? file.name : file.archive;
  return form_ != Form::Stage && options_.files.empty() && !name.starts_with(as_folder(prefix_)) &&
         name.find('/', prefix_.size()) != std::string::npos;
}

std::optional<files::Listed> Location::look_up(const std::string& name) const {
  const std::string inside = name.substr(label_.size());
  const size_t suffix = lower(inside).find(fmt::format(".zip{}", files::kMemberMark));
  std::vector<files::Listed> found = store_->list(
      suffix == std::string::npos ? inside
                                  : inside.substr(0, inside.find(files::kMemberMark, suffix)));
  if (suffix != std::string::npos && !found.empty()) found = wanted_members(found[0]);
  const auto file = std::ranges::find(found, inside, &files::Listed::name);
  return file == found.end() ? std::nullopt : std::optional(*file);
}

bool Location::is_wanted_member(const std::string& name) const {
  using files::FileType;
  if (const std::string& glob = options_.archive_member; !glob.empty())
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0 ||
           matches_glob(glob, fs::path(name).filename());
  const FileType type = files::type_by_name(name);
  const FileType wanted = options_.format.type;
  if (wanted == FileType::FixedWidth)
    return is_one_of(fs::path(name).extension().string(), ".txt .dat .fwf") &&
           !lower(fs::path(name).filename().string()).starts_with("readme");
  if (type == FileType::Auto) return false;
  return wanted == FileType::Auto || wanted == type ||
         (wanted == FileType::Xlsx && type == FileType::Xls);
}

// An archive that gives no members is listed itself, so that its load fails and says why.
std::vector<files::Listed> Location::wanted_members(files::Listed archive) const try {
  constexpr size_t kNamesShown = 5;
  std::vector<files::Listed> wanted;
  Strings others;
  for (const auto& member : files::members_of(*store_, address_, archive)) {
    const std::string name = files::member_name(member);
    if (name.starts_with("__MACOSX/") || name.ends_with(".DS_Store")) continue;
    !is_unfinished_or_hidden(fs::path(name).lexically_normal()) && is_wanted_member(name)
        ? wanted.push_back(member)
        : others.push_back(name);
  }
  if (others.size() > kNamesShown) {
    others[kNamesShown] = std::to_string(others.size() - kNamesShown) + " more";
    others.resize(kNamesShown + 1);
  }
  if (wanted.empty())
    throw files::bad_file(
        "no files to read are in this zip archive" +
            (others.empty() ? "" : ", which holds " + join(others, ", ")),
        "Name them with ARCHIVE_MEMBER, or the contract's source.options.archive_member.");
  if (!others.empty() && options_.archive_member.empty())
    wanted[0].note = "left out of its archive: " + join(others, ", ");
  return wanted;
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Data) throw;
  archive.fault = error.message() + ". " + error.hint();
  return {archive};
}

std::vector<files::Listed> Location::list() const {
  std::vector<files::Listed> found;
  for (auto& file : list_stored())
    files::is_archive(file) ? append(found, wanted_members(file))
                            : found.push_back(std::move(file));
  return found;
}

std::vector<files::Listed> Location::list_stored() const {
  std::vector<files::Listed> found = options_.files.empty() ? list_by_prefix() : list_named();
  if (options_.pattern.empty()) return found;
  const std::regex pattern(options_.pattern);
  return filtered(found, [&](const files::Listed& file) {
    return std::regex_match(file.name.substr(prefix_.rfind('/') + 1), pattern) ||
           std::regex_match(file.name, pattern) || std::regex_match(name_of(file), pattern);
  });
}

bool Location::is_missing() const {
  return !address_.folder.empty() && !is_internal_ &&
         !fs::exists(fs::path(address_.folder) / prefix_) && store_->list(prefix_).empty();
}

std::string Location::folder() const {
  return address_.folder.empty() ? "" : (fs::path(address_.folder) / prefix_).string();
}

Options check_settings(const catalog::Catalog& catalog, const sql::FileOptions& options,
                       const query::Environment& environment, const std::string& path) {
  Options read = read_options(with_named_format(catalog, options, environment), Form::Stage);
  const auto names_user = [](const std::string& url) {
    const size_t host = url.find("://");
    return host != std::string::npos && url.find('@', host) < url.find('/', host + 3);
  };
  if (names_user(read.url) || names_user(path) || contains(read.endpoint, '@'))
    throw invalid(
        "credentials are not taken from SQL, where they would be stored",
        "Leave them out of the URL, and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
  return read;
}

}  // namespace ingot::ingest
