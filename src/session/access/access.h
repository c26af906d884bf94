#pragma once

#include "session/ddl/creation.h"

/// What creating, altering and dropping objects has to do with access.
namespace ingot::session {

// principals.cpp
void create_principal(Context& context, Creation& creation);
/// Applies the options of a user, a role or the account.
void apply_principal_options(Context& context, Object& object, const sql::Options& options);
/// The kind that DROP ROLE or ALTER ROLE means: in Postgres, a user is a role too.
Kind kind_meant(Context& context, const sql::Name& name, Kind written);

// policies.cpp
void create_policy(Context& context, Creation& creation);
void set_policy_body(Context& context, Object& policy, const sql::Fragment& body);
void create_tag(Context& context, Creation& creation);
void apply_tag_options(Context& context, Object& tag, const sql::Options& options);
/// Takes a column's own mask and tags off. Throws if another policy reads it.
void detach_column(Context& context, Object& table, const std::string& column);

// ownership.cpp
/// Gives an object that is about to be created its owner and its grants.
void prepare_access(Context& context, Creation& creation);
/// Attaches the statement's policies and tags to the object that it has made or altered.
void complete_access(Context& context, const Creation& creation, ObjectId id);
void attach(Context& context, ObjectId target, const std::vector<sql::Attachment>& changes);
/// Throws for a policy that is in use, and passes on what a role or a user owns.
void prepare_drop(Context& context, const Object& object);
/// Scripts from elsewhere create roles twice, and alter users that they never created. If this is
/// such a statement of the warehouse's owner, warns that it has no effect and returns true.
bool skip_with_warning(Context& context, Kind kind, const sql::Name& name, const char* fault);
/// Throws if a login other than the owner's gives a function the name of a built-in one, which
/// would take over that name in the views and policies of its schema.
void require_own_name(Context& context, const Object& function);
/// Throws if a refresh has failed. Returns the results without what the session may not know.
std::vector<refresh::Refreshed> visible_successes(Context& context,
                                                  std::vector<refresh::Refreshed> results);

}  // namespace ingot::session
