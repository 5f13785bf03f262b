// What the files of `klog groups` share.
#pragma once

#include <span>

#include "cmd/command.h"
#include "tools/group_report.h"
#include "tools/group_reset.h"

namespace klog::cmd {

inline std::vector<Positional> group_arguments(std::string_view help, Arity arity) {
  return {{.name = "GROUP", .help = help, .arity = arity, .flag = "--group"}};
}

// For verbs that take either names or --all-groups.
Status check_groups_are_named(const Arguments& args);
Result<std::vector<std::string>> named_groups(client::BlockingAdmin& admin, const Arguments& args);

// groups_reset.cpp
Command groups_reset_command();

// groups_output.cpp: as text, or as JSON Lines.
struct GroupSections {
  bool members = true, offsets = true;  // Of the text.
};
void print_group_list(std::span<const client::GroupListing> groups, bool json);
void print_group_report(const tools::GroupReport& report, GroupSections sections, bool json);
void print_reset(const std::string& group, std::span<const tools::ResetMove> moves, bool executed, bool json);

}  // namespace klog::cmd
