#include "access/privileges.h"
#include "base/ranges.h"
#include "session/statements.h"

// SHOW GRANTS, and the SHOW of users, roles, tokens, policies and tags.

namespace ingot::session {
namespace {

using query::text_or_null;
using sql::string;
using What = sql::ShowAccess::What;

class AccessLister {
 public:
  AccessLister(Context& context, const sql::ShowAccess& show) : context_(context), show_(show) {}

  query::RowsBuilder rows() const {
    if (show_.what == What::Tokens) return tokens();
    if (show_.what != What::Objects) return grants();
    return show_.kind == Kind::User   ? users()
           : show_.kind == Kind::Role ? roles()
                                      : schema_objects();
  }

 private:
  const catalog::Catalog& catalog() const { return rights_.catalog(); }
  std::string name_of(ObjectId id) const {
    return catalog().find(id) ? catalog().get(id).name : "";
  }
  static sql::ExprPtr kind_name(Kind kind) {
    return string(access::privilege_to_create(kind).substr(std::string_view("CREATE_").size()));
  }

  ObjectPtr named(Kind kind) const {
    return show_.name.parts.empty()
               ? catalog().find(rights_.actor().user == 0 ? rights_.actor().role
                                                          : rights_.actor().user)
               : rights_.get(catalog(), show_.name, kind, context_.state.path());
  }

  std::vector<ObjectPtr> seen() const {
    return filtered(catalog().live(show_.kind),
                    [&](const ObjectPtr& object) { return rights_.sees(*object); });
  }

  query::RowsBuilder users() const {
    query::RowsBuilder rows(
        "name created_on:TIMESTAMP login_name comment disabled:BOOLEAN default_namespace "
        "default_role default_secondary_roles dialect owner has_password:BOOLEAN");
    for (const auto& user : seen()) {
      const catalog::PrincipalDetails& details = user->principal();
      rows.add({string(user->name), sql::timestamp(user->created),
                string(details.login_name.empty() ? user->name : details.login_name),
                text_or_null(user->comment), sql::boolean(details.is_disabled),
                text_or_null(details.default_namespace), text_or_null(details.default_role),
                text_or_null(details.uses_all_roles ? "ALL" : ""),
                text_or_null(details.dialect ? to_string(*details.dialect) : ""),
                text_or_null(name_of(user->access.owner)),
                sql::boolean(details.password.has_value())});
    }
    return rows;
  }

  query::RowsBuilder roles() const {
    query::RowsBuilder rows("created_on:TIMESTAMP name is_current owner comment");
    for (const auto& role : seen())
      rows.add({sql::timestamp(role->created), string(role->name),
                string(role->name == rights_.role_name() ? "Y" : "N"),
                text_or_null(name_of(role->access.owner)), text_or_null(role->comment)});
    return rows;
  }

  query::RowsBuilder schema_objects() const {
    query::RowsBuilder rows(
        "created_on:TIMESTAMP database_name schema_name name kind owner comment allowed_values");
    for (const auto& object : seen()) {
      const ObjectId schema = object->parent;
      if (!show_.name.parts.empty() && !same_name(show_.name.parts.back(), name_of(schema)) &&
          !same_name(show_.name.text(), catalog().database_of(object->id).name))
        continue;
      const auto allowed = object->settings.find("ALLOWED_VALUES");
      rows.add(concatenated(
          concatenated({sql::timestamp(object->created)}, query::path_of(catalog(), *object)),
          {kind_name(object->kind), text_or_null(name_of(object->access.owner)),
           text_or_null(object->comment),
           text_or_null(allowed == object->settings.end() ? "" : join(allowed->second, ", "))}));
    }
    return rows;
  }

  query::RowsBuilder tokens() const {
    const ObjectPtr user = named(Kind::User);
    query::RowsBuilder rows(
        "name user_name role_restriction expires_at:TIMESTAMP status comment created_on:TIMESTAMP");
    for (const auto& token : user->principal().tokens)
      rows.add({string(token.name), string(user->name), text_or_null(name_of(token.role)),
                sql::timestamp(token.expires),
                string(token.expires > context_.transaction.time() ? "ACTIVE" : "EXPIRED"),
                text_or_null(token.comment), sql::timestamp(token.created)});
    return rows;
  }

  bool is_wanted(const Object& subject, const Object& object, const catalog::Grant& grant) const {
    const bool is_about_grantee = show_.what == What::GrantsTo || show_.what == What::FutureTo;
    const bool wants_future = show_.what == What::FutureIn || show_.what == What::FutureTo;
    if ((is_about_grantee ? grant.grantee : object.id) != subject.id ||
        grant.future.has_value() != wants_future || !catalog().is_live(grant.grantee))
      return false;
    if (show_.what == What::GrantsOf && grant.privilege == "OWNERSHIP") return false;
    return rights_.owns(object) || rights_.has_on_account("MANAGE_GRANTS") ||
           rights_.may_use(grant.grantee);
  }

  // One shape serves every form. `role` is set where a role is what was granted.
  query::RowsBuilder grants() const {
    const ObjectPtr subject = named(
        show_.kind == Kind::View || show_.kind == Kind::DynamicTable ? Kind::Table : show_.kind);
    query::RowsBuilder rows(
        "privilege granted_on name granted_to grantee_name grant_option:BOOLEAN role");
    for (const auto& [id, object] : catalog().objects()) {
      if (!catalog().is_live(id) || object->session != 0) continue;
      const catalog::Grant ownership{object->access.owner, "OWNERSHIP", std::nullopt, true};
      for (const auto& grant :
           concatenated(object->access.grants,
                        id < 0 ? std::vector<catalog::Grant>() : std::vector{ownership})) {
        if (!is_wanted(*subject, *object, grant)) continue;
        const bool is_membership = object->kind == Kind::Role && grant.privilege == "USAGE";
        rows.add({string(access::spelled(grant.privilege)),
                  kind_name(grant.future.value_or(object->kind)),
                  string(catalog().display_name(id)), kind_name(catalog().get(grant.grantee).kind),
                  string(name_of(grant.grantee)), sql::boolean(grant.is_grantable),
                  text_or_null(is_membership ? object->name : "")});
      }
    }
    return rows;
  }

  Context& context_;
  const sql::ShowAccess& show_;
  access::Rights rights_ = context_.rights();
};

}  // namespace

Rows run(Context& context, const sql::ShowAccess& show) {
  return filtered_listing(context, AccessLister(context, show).rows().query(), show.filter);
}

}  // namespace ingot::session
