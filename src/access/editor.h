#pragma once

#include <functional>

#include "access/rights.h"

namespace ingot::access {

/// Carries out GRANT, REVOKE and the attaching of policies and tags on a copy of the catalog, and
/// checks the actor's right to each change.
///
/// Scripts from elsewhere name roles, policies and objects that they never created. So for the
/// warehouse's owner a missing one is a warning, and the rest of the statement is carried out.
class Editor {
 public:
  using Listener = std::function<void(const sql::Diagnostic&)>;

  /// `project` marks what is granted and attached; see catalog::Grant.
  Editor(const Rights& rights, const catalog::Catalog& catalog, Listener listener,
         std::string project = {})
      : rights_(rights),
        before_(catalog),
        catalog_(catalog),
        listener_(std::move(listener)),
        project_(std::move(project)) {}

  void apply(const sql::Grant& grant, const catalog::SearchPath& path);
  void apply(const sql::Attach& attach, const catalog::SearchPath& path);
  void attach(ObjectId target, const std::vector<sql::Attachment>& changes,
              const catalog::SearchPath& path);
  /// Removes the project's grants and attachments that involve one of `ids`.
  void forget_project(const std::set<ObjectId>& ids);
  /// Hands all that a role or a user owns to the actor. Returns how many objects that is.
  int64_t inherit_from(ObjectId principal);

  /// The objects whose owner, grants or attachments have been edited.
  std::vector<Object> changed() const;
  /// Writes the `changed` objects to the transaction whose catalog the editor began from.
  void save(storage::Transaction& transaction) const;

 private:
  void edit(ObjectId id, const std::function<void(Object&)>& change);
  ObjectPtr look_up(const sql::Name& name, Kind kind, const catalog::SearchPath& path) const;
  void warn(const std::string& message, Offset offset) const;

  // grants.cpp
  std::vector<ObjectId> grantees_of(const sql::Grant& grant) const;
  std::vector<ObjectPtr> contents_of(const Object& container, const sql::Grant& grant) const;
  Strings privileges_for(const sql::Grant& grant, Kind kind) const;
  ObjectId grantor_of(const Object& object, const catalog::Grant& grant) const;
  void change(const Object& object, const sql::Grant& statement, catalog::Grant grant);
  void transfer(const Object& object, const sql::Grant& statement, ObjectId owner);

  // attachments.cpp
  void require_right_to(const Object& target, Kind kind, const ObjectPtr& attached) const;
  catalog::Attachment checked(const Object& target, const sql::Attachment& written,
                              const Object& attached) const;
  void attach(Object& target, const sql::Attachment& written,
              const catalog::SearchPath& path) const;

  const Rights& rights_;
  catalog::Catalog before_;
  catalog::Catalog catalog_;
  Listener listener_;
  std::string project_;
};

}  // namespace ingot::access
