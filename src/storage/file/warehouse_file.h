#pragma once

#include <string>

#include "storage/warehouse.h"

/// Operations on the warehouse's file as a whole. `connection` must be outside any transaction.
namespace ingot::storage {

/// Attaches the file. A missing one is first created atomically, so that a kill never leaves a
/// partial file.
void attach_file(duck::Connection& connection, const std::string& path);

/// Attaches the file again after a storage error, which brings back all that was committed.
void reattach_file(duck::Connection& connection, const std::string& path);

/// Writes one snapshot of the attached warehouse to a new file, atomically.
void copy_file(duck::Connection& connection, const std::string& target,
               const engine::Backend& backend);

/// Replaces the warehouse's file by a fresh copy, which has no trace of deleted data. Other
/// transactions go on during the copy, and wait only while it catches up and takes the file's
/// place. Throws a Conflict if some transaction stays open for half a minute.
void rewrite_file(Warehouse& warehouse, engine::Activity& activity);

}  // namespace ingot::storage
