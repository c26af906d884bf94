#pragma once

#include "files/stores/store.h"
#include "ingest/options.h"
#include "query/prepare.h"

namespace ingot::ingest {

using catalog::ObjectId;
using storage::Transaction;

/// The files that a statement names, and how to read them.
class Location {
 public:
  Location(storage::Connection& connection, const catalog::Catalog& catalog,
           const sql::FileQuery& query, const query::Environment& environment);

  const Options& options() const { return options_; }
  files::Store& store() const { return *store_; }
  const files::Address& address() const { return address_; }
  /// Lists the files, without hidden ones and those whose names mark them as unfinished.
  std::vector<files::Listed> list_stored() const;
  /// Like `list_stored`, with the wanted members of each zip archive in its place.
  std::vector<files::Listed> list() const;
  /// The file's name in the load history and in messages. It survives a move of the project.
  std::string name_of(const files::Listed& file) const { return label_ + file.name; }
  std::string name() const { return label_ + prefix_ + glob_; }
  /// The common prefix of the names of all its files.
  std::string base() const { return label_ + prefix_; }
  /// Whether a path such as s3://b/orders matches the file only because its folder, such as
  /// orders_old, has that prefix.
  bool is_in_sibling_folder(const files::Listed& file) const;
  /// The current listing of the file that the load history calls `name`, which begins with
  /// `base()`. Unset if the file is gone.
  std::optional<files::Listed> look_up(const std::string& name) const;
  bool is_internal() const { return is_internal_; }
  /// Whether the path names a local folder or file that does not exist.
  bool is_missing() const;
  /// The location's local folder; empty for a bucket.
  std::string folder() const;
  /// The absolute path of ARCHIVE_TO; empty if it is not set.
  const std::string& archive_folder() const { return archive_folder_; }

 private:
  void open(const std::string& url, const std::string& folder, engine::Activity& activity);
  void append_path(std::string path);
  std::vector<files::Listed> list_named() const;
  std::vector<files::Listed> list_by_prefix() const;
  bool is_archived(const std::string& name) const;
  bool is_wanted(const std::string& name) const;
  bool is_wanted_member(const std::string& name) const;
  std::vector<files::Listed> wanted_members(files::Listed archive) const;

  Options options_;
  std::shared_ptr<files::Store> store_;
  files::Address address_;
  /// The prefix that turns a name in the store into a name in the load history.
  std::string label_;
  std::string prefix_;
  std::string glob_;
  std::string archive_folder_;
  /// An internal stage or volume, whose folder Ingot creates.
  bool is_internal_ = false;
  Form form_;
};

/// Validates options and a path before they are stored. Throws if they are wrong or hold a secret.
Options check_settings(const catalog::Catalog& catalog, const sql::FileOptions& options,
                       const query::Environment& environment, const std::string& path);

}  // namespace ingot::ingest
