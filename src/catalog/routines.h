#pragma once

#include "catalog/objects.h"

/// Telling apart the overloads of a function or a procedure.
namespace ingot::catalog {

/// See sql::Name::signature.
std::string signature_of(const Object& routine);
bool has_signature(const Object& routine, const std::string& signature);
/// "area(NUMBER, FLOAT)"
std::string with_signature(const ObjectPtr& routine);

/// The arguments of a call: the name of each that is given by name, and the type if it is known.
using Arguments = Fields;

/// For each parameter, the index of its argument; unset where its default applies. Throws if the
/// arguments do not fit.
std::vector<std::optional<size_t>> argument_places(const Object& routine,
                                                   const Arguments& arguments, Offset offset);

/// The overloads that take this many arguments, by these names. Throws if there is none.
std::vector<ObjectPtr> callable_with(const std::vector<ObjectPtr>& overloads,
                                     const Arguments& arguments, Offset offset);

/// The one of `callable` that needs the least conversion. Throws if two need as little.
ObjectPtr best_overload(const std::vector<ObjectPtr>& callable, const Arguments& arguments,
                        Offset offset);

}  // namespace ingot::catalog
