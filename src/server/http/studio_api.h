#pragma once

#include <nlohmann/json.hpp>

#include "server/monitor.h"

namespace ingot::server {

using Json = nlohmann::json;

/// The Studio's JSON API. There is one instance, with its own session, for each request.
class StudioApi {
 public:
  StudioApi(session::Instance& instance, const session::SessionOptions& login,
            const Monitor& monitor);

  /// Every table with its state and its sources.
  Json graph() const;
  /// Each object's text, for searching.
  Json definitions() const;
  Json table(catalog::ObjectId id);
  /// The rules that fail, and the rejected rows whose reasons contain `reason`.
  Json quarantine(catalog::ObjectId id, const std::string& reason);
  /// `action` is refresh, suspend or resume.
  void act(catalog::ObjectId id, const std::string& action);
  /// Runs a script, and returns each statement's result, up to the first error.
  Json run(const std::string& text);

  engine::Activity& activity() { return session_.activity(); }

 private:
  catalog::ObjectPtr table_numbered(catalog::ObjectId id) const;
  sql::Name name_of(const catalog::Object& table) const;
  Json rows_of(const sql::QueryPtr& query);
  Json refreshes_of(storage::Transaction& transaction, catalog::ObjectId id) const;
  void add_plan(const catalog::Object& table, Json& page);

  session::Instance& instance_;
  const Monitor& monitor_;
  access::Rights rights_;
  /// What the login may see of the catalog.
  std::shared_ptr<const catalog::Catalog> catalog_;
  Strings diagnostics_;
  session::Session session_;
};

}  // namespace ingot::server
